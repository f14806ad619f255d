"""Nothing outlives its task, however it hides and however the task ends."""

import os
import signal

import pytest
from faults import (
    AT_GATE,
    GRACE_S,
    executions,
    finish,
    keepers,
    kill_leftovers,
    lines_of,
    numbers_in,
    once_each,
    open_gate,
    parent_of,
    processes,
    read_proc,
    wait_until_all_gone,
)
from harness import wait_for

# Two forks, a session of its own, no pipe left open, and deaf to all that can be ignored.
DAEMON = """
trap '' TERM HUP INT
(setsid sh -c 'echo $$ >> daemons; touch hidden.$0; exec sleep 300' $1 >/dev/null 2>&1 &)
until [ -e hidden.$1 ]; do sleep 0.01; done
"""
STAY = "echo $PPID >> keepers; exec sleep 300"
# Room for a loaded machine; a process that was missed would stay for minutes.
SOON_S = GRACE_S + 10


@pytest.fixture(autouse=True)
def scripts(posse):
    (posse.work / "leave.sh").write_text(DAEMON)
    (posse.work / "stay.sh").write_text(DAEMON + STAY)
    yield
    kill_leftovers(posse)


def pids_in(posse, name):
    return [int(line) for line in lines_of(posse.work / name)]


def living(posse, name):
    return sorted(set(pids_in(posse, name)) & set(processes(posse)))


def start_stubborn(posse, *options, count=2):
    run = posse.start("run", "-j", count, *options, "--array", f"1-{count}", "sh", "stay.sh")
    wait_for(lambda: len(pids_in(posse, "keepers")) == count, "the tasks to hide their daemons")
    assert len(living(posse, "daemons")) == count
    return run


def test_cancel_returns_only_when_hidden_descendants_are_gone(posse):
    run = start_stubborn(posse)
    posse("cancel", 1, timeout_s=SOON_S)
    assert living(posse, "daemons") == []
    finish(run, 1)
    assert processes(posse) == []
    assert [task["state"] for task in posse.rows("tasks", 1)] == ["cancelled"] * 2


def test_cancelling_one_task_kills_its_descendants_and_no_others(posse):
    start_stubborn(posse)
    posse("cancel", "1.1", timeout_s=SOON_S)
    (daemon,) = living(posse, "daemons")
    assert b"POSSE_TASK=2" in read_proc(daemon, "environ").split(b"\0")
    assert [task["state"] for task in posse.rows("tasks", 1)] == ["cancelled", "running"]


def test_a_timeout_kills_hidden_descendants(posse):
    posse("run", "--timeout", "1s", "sh", "stay.sh", ":::", 1, status=1, timeout_s=SOON_S)
    assert len(pids_in(posse, "daemons")) == 1
    assert processes(posse) == []
    (task,) = posse.rows("tasks", 1)
    assert task["state"] == "failed"
    assert task["reason"].startswith("timeout")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_kills_hidden_descendants(posse, how):
    run = start_stubborn(posse)
    os.killpg(run.pid, how)
    assert run.wait(SOON_S) == 130
    assert processes(posse) == []
    assert "--resume" in finish(run, 130)[1]


def test_an_impatient_second_interrupt_leaves_nothing_behind(posse):
    run = start_stubborn(posse)
    wait_for(lambda: run.send_signal(signal.SIGINT) or run.poll(), "the run to give way")
    assert run.returncode == 130
    wait_until_all_gone(posse, SOON_S)


def test_what_a_successful_task_leaves_behind_is_killed_and_reported(posse):
    result = posse("run", "sh", "leave.sh", ":::", 1, timeout_s=SOON_S)
    assert len(pids_in(posse, "daemons")) == 1
    assert processes(posse) == []
    assert b"1 task left processes running" in result.stderr
    assert posse.status()["state"] == "succeeded"


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["process", "group"])
def test_kill_9_of_the_run_kills_hidden_descendants(posse, kill):
    run = start_stubborn(posse)
    kill(run.pid, signal.SIGKILL)
    wait_until_all_gone(posse, SOON_S)


def test_kill_9_of_a_suspended_run_kills_its_stopped_tasks(posse):
    run = start_stubborn(posse)
    run.send_signal(signal.SIGTSTP)
    daemons = pids_in(posse, "daemons")
    wait_for(lambda: all(b"(stopped)" in read_proc(pid, "status") for pid in daemons), "a halt")
    run.kill()
    wait_until_all_gone(posse, SOON_S)


def test_kill_9_of_a_keeper_kills_its_task_before_that_runs_again(posse):
    (posse.work / "task.sh").write_text(f"""
        echo $1 >> ran
        exec 9> lock.$1
        flock -n 9 || echo $1 >> overlaps
        {DAEMON}
        echo $PPID > keeper.$1
        {AT_GATE}
        echo $1
    """)
    run = posse.start("run", "-j", 2, "sh", "task.sh", ":::", 1, 2)
    (keeper,) = wait_for(lambda: pids_in(posse, "keeper.1"), "the first task")
    wait_for(lambda: pids_in(posse, "keeper.2"), "the second task")
    os.kill(keeper, signal.SIGKILL)
    wait_for(lambda: len(pids_in(posse, "daemons")) == 3, "the second attempt")
    assert len(living(posse, "daemons")) == 2
    open_gate(posse)
    out, err = finish(run, 0)
    assert numbers_in(out) == [1, 2]
    assert lines_of(posse.work / "overlaps") == []
    assert executions(posse) == {1: 2, 2: 1}
    assert [task["attempts"] for task in posse.rows("tasks", 1)] == [2, 1]
    assert "Started twice, after being cut short: task 1 (input 1)\n" in err
    assert processes(posse) == []


def test_no_rerun_fails_the_task_of_a_killed_keeper(posse):
    run = start_stubborn(posse, "--no-rerun", count=1)
    os.kill(pids_in(posse, "keepers")[0], signal.SIGKILL)
    assert "fate is unknown" in finish(run, 1)[1]
    assert len(pids_in(posse, "daemons")) == 1
    assert processes(posse) == []


def test_a_task_that_always_kills_its_keeper_fails_and_spares_the_others(posse):
    script = "if [ {} = 20 ]; then kill -9 $PPID; sleep 300; fi; echo {}"
    result = posse("run", "-j", 1, "--array", "1-40", script, status=1)
    assert numbers_in(result.stdout) == [n for n in range(1, 41) if n != 20]
    assert [task["task"] for task in posse.rows("tasks", 1, "--state", "failed")] == [20]


def test_a_task_that_signals_its_own_group_harms_no_other(posse):
    result = posse("run", "-j", 2, "--array", "1-6", "[ {} != 3 ] || kill -9 0; echo {}", status=1)
    assert numbers_in(result.stdout) == [1, 2, 4, 5, 6]
    assert posse.rows("tasks", "1.3")[0]["reason"].startswith("signal 9")


def test_a_task_that_stopped_itself_is_still_timed_out(posse):
    posse("run", "--timeout", "200ms", "kill -STOP $$", status=1, timeout_s=SOON_S)
    assert processes(posse) == []


def test_a_process_that_keeps_changing_its_number_is_caught(posse):
    # Each generation starts the next and ends, so any list of processes is out of date.
    (posse.work / "hop.sh").write_text("""
        trap '' TERM
        echo 1 >> ran
        [ -e gate ] || setsid sh hop.sh &
    """)
    try:
        posse("run", "sh", "hop.sh", timeout_s=SOON_S)
        hops = executions(posse)
        assert processes(posse) == []
        assert posse.status()["state"] == "succeeded"
        assert executions(posse) == hops
    finally:
        open_gate(posse)


def test_a_task_gets_term_and_time_to_tidy_up(posse):
    script = "trap 'sleep 0.2; echo tidied; exit 0' TERM; touch ready; sleep 300 & wait"
    run = posse.start("run", script)
    wait_for((posse.work / "ready").exists, "the trap to be set")
    posse("cancel", 1)
    finish(run, 1)
    assert posse("log", "1.1").stdout == b"tidied\n"
    assert posse.rows("tasks", 1)[0]["state"] == "cancelled"


def test_kill_9_of_the_keepers_parent_loses_and_doubles_nothing(posse):
    job = ["-j", 2, "--array", "1-6", f"echo {{}} >> ran; {AT_GATE}; echo {{}}"]
    run = posse.start("run", *job)
    wait_for(lambda: len(executions(posse)) == 2, "two tasks")
    (parent,) = [pid for pid in keepers(posse) if parent_of(pid) == run.pid]
    os.kill(parent, signal.SIGKILL)
    open_gate(posse)
    assert numbers_in(finish(run, 0)[0]) == [1, 2, 3, 4, 5, 6]
    assert executions(posse) == once_each(6)
    wait_until_all_gone(posse, SOON_S)


def test_kill_9_of_a_run_ends_the_runs_inside_its_tasks(posse):
    run = posse.start("run", "posse", "run", "sh", "stay.sh", "1")
    wait_for(lambda: pids_in(posse, "keepers"), "the inner task")
    run.kill()
    wait_until_all_gone(posse, SOON_S)
    assert [job["state"] for job in posse.rows("jobs")] == ["interrupted"] * 2
