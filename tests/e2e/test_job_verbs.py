"""jobs, status, tasks, cancel, retry and forget, during a run and after it."""

import json
import os
import signal
import subprocess
import time

import pytest
from everyday import (
    HELD,
    NOTED,
    counts,
    finish,
    held_pids,
    lines,
    process_state,
    remove,
    states,
    take_ran,
    touch,
    write_script,
)
from harness import PATIENCE_S

TASK_KEYS = {
    *("task", "inputs", "state", "exit_code", "reason", "node", "attempts", "started", "finished")
}


@pytest.fixture
def live_run(posse):
    """Job 1, with a task in each state: succeeded, failed, running, waiting."""
    touch(posse, "go-a", "go-b", "bad-b")
    run = posse.start("run", "-j1", HELD + "; [ ! -e bad-{} ]", ":::", *"abcd")
    held_pids(posse, "c")
    posse.wait_for_tasks(succeeded=1, failed=1, running=1)
    return run


def test_status_counts_tasks_during_a_run_and_after_it(posse, live_run):
    tasks = {"total": 4, "waiting": 1, "running": 1, "succeeded": 1, "failed": 1, "cancelled": 0}
    status = posse.status()
    assert (status["job"], status["state"], status["tasks"]) == (1, "running", tasks)
    assert b"1 succeeded, 1 failed, 1 running, 1 waiting" in posse("status", 1).stdout
    assert posse.rows("jobs") == [status]
    touch(posse, "go")
    finish(live_run, 1)
    status = posse.status()
    assert status["state"] == "failed"
    assert status["tasks"] == tasks | {"waiting": 0, "running": 0, "succeeded": 3}


def test_tasks_describes_each_state(posse, live_run):
    good, bad, running, waiting = tasks = posse.rows("tasks", 1)
    assert all(task.keys() >= TASK_KEYS for task in tasks)
    keys = ("task", "inputs", "state", "exit_code", "reason", "attempts")
    assert [tuple(task[key] for key in keys) for task in tasks] == [
        (1, ["a"], "succeeded", 0, None, 1),
        (2, ["b"], "failed", 1, "exit code 1", 1),
        (3, ["c"], "running", None, None, 1),
        (4, ["d"], "waiting", None, None, 0),
    ]
    assert time.time() - 600 < good["started"] < good["finished"] <= bad["finished"] < time.time()
    assert running["node"] == good["node"] is not None
    assert running["started"] > good["started"]
    assert running["finished"] is waiting["started"] is waiting["node"] is None


def test_tasks_picks_by_state_or_number_and_has_a_table(posse, live_run):
    for number, state in enumerate(["succeeded", "failed", "running", "waiting"], 1):
        assert [task["task"] for task in posse.rows("tasks", 1, "--state", state)] == [number]
    assert [task["inputs"] for task in posse.rows("tasks", "1.2")] == [["b"]]
    table = [line.split()[1] for line in lines(posse("tasks", 1).stdout)]
    assert table == ["STATE", "succeeded", "failed", "running", "waiting"]


def test_many_readers_can_ask_about_one_job_at_once(posse):
    posse("run", "echo", ":::", "a", "b")
    readers = [posse.start("log", 1) for _ in range(8)]
    assert [finish(reader)[0] for reader in readers] == [b"a\nb\n"] * 8


def test_jobs_lists_every_run_in_order(posse):
    assert posse.rows("jobs") == []
    posse("run", "true")
    posse("run", "false", ":::", "a", "b", status=1)
    assert [(job["job"], job["state"]) for job in posse.rows("jobs")] == [
        (1, "succeeded"),
        (2, "failed"),
    ]
    assert lines(posse("jobs").stdout)[2].split()[:5] == ["2", "failed", "2", "0", "2"]
    assert posse.rows("status") == posse.rows("status", "last") == [posse.status(2)]


@pytest.mark.parametrize("verb", ["status", "tasks", "log", "results", "cancel", "retry", "forget"])
def test_an_unknown_job_or_task_is_bad_usage(posse, verb):
    posse("run", "true")
    for name in ("2", "0", "x", "1.2", "1.", "1.0"):
        result = posse(verb, name, status=2)
        assert (result.stdout, len(lines(result.stderr))) == (b"", 1)
    assert counts(posse) == {"succeeded": 1}


def test_cancel_stops_a_job_and_keeps_what_it_had_done(posse, live_run):
    (pid,) = held_pids(posse, "c")
    (status,) = posse.rows("cancel", 1)
    assert status["state"] == "cancelled"
    assert process_state(pid) is None
    out, messages = finish(live_run, 1)
    assert out == b"done a\ndone b\n"
    assert "job 1 cancelled" in messages
    assert states(posse) == ["succeeded", "failed", "cancelled", "cancelled"]
    assert not (posse.work / "started-d").exists()


def test_cancel_ends_one_running_task_for_good(posse):
    run = posse.start("run", "-j1", "--retries", 3, HELD, ":::", "a", "b")
    (pid,) = held_pids(posse, "a")
    assert b"task 1.1 cancelled" in posse("cancel", "1.1").stderr
    assert process_state(pid) is None
    touch(posse, "go")
    assert finish(run, 1)[0] == b"done b\n"
    assert states(posse) == ["cancelled", "succeeded"]


def test_a_waiting_task_that_is_cancelled_never_starts(posse):
    run = posse.start("run", "-k", "-j1", "--array", "1-500", f"[ {{}} -gt 3 ] || {{ {HELD}; }}")
    held_pids(posse, 1)
    posse("cancel", "1.2")
    posse("cancel", "1.500")
    assert counts(posse)["cancelled"] == 2
    touch(posse, "go")
    assert finish(run, 1)[0] == b"done 1\ndone 3\n"
    assert not (posse.work / "started-2").exists()
    assert counts(posse) == {"succeeded": 498, "cancelled": 2}


def test_cancel_leaves_what_has_ended_as_it_is(posse, live_run):
    assert b"already succeeded" in posse("cancel", "1.1").stderr
    touch(posse, "go")
    finish(live_run, 1)
    assert b"nothing to cancel" in posse("cancel", 1).stderr
    assert counts(posse) == {"succeeded": 3, "failed": 1}


def test_cancel_ends_a_run_that_waits_for_input(posse):
    run = posse.start("run", "true", stdin=subprocess.PIPE, bufsize=0)
    run.stdin.write(b"a\n")
    posse.wait_for_tasks(succeeded=1)
    posse("cancel", 1)
    assert run.wait(PATIENCE_S) == 1


def test_cancel_gives_up_an_interrupted_job(posse, live_run):
    live_run.send_signal(signal.SIGINT)
    finish(live_run, 130)
    assert posse.rows("cancel", 1)[0]["state"] == "cancelled"
    assert counts(posse) == {"succeeded": 1, "failed": 1, "cancelled": 2}


def test_retry_runs_what_failed_or_was_cancelled(posse, live_run):
    posse("cancel", 1)
    finish(live_run, 1)
    touch(posse, "go")
    remove(posse, "bad-b")
    assert posse("retry", 1).stdout == b"done b\ndone c\ndone d\n"
    assert [task["attempts"] for task in posse.rows("tasks", 1)] == [1, 2, 2, 1]
    assert posse.status()["state"] == "succeeded"


def test_retry_uses_the_jobs_own_folder_and_environment(posse, tmp_path):
    posse("run", "cat mended && echo $WORD", env={"WORD": "old"}, status=1)
    touch(posse, "mended")
    assert posse("retry", 1, cwd=tmp_path, env={"WORD": "new"}).stdout == b"old\n"


def test_retry_takes_a_mended_script(posse):
    write_script(posse, "sim", "#!/bin/sh\nfalse\n")
    posse("run", "./sim", status=1)
    write_script(posse, "sim", "#!/bin/sh\necho mended\n")
    assert posse.rows("retry", 1)[0]["state"] == "succeeded"
    assert posse("log", 1).stdout == b"mended\n"


@pytest.mark.parametrize("timeout", ["1h", "0"])
def test_retry_takes_a_new_timeout(posse, timeout):
    posse("run", "--timeout", "20ms", "[ -e mended ] || sleep 600; sleep 0.1", status=1)
    touch(posse, "mended")
    posse("retry", 1, "--timeout", timeout)


def test_retry_gives_each_task_its_retries_anew(posse):
    posse("run", "--retries", 1, "[ $POSSE_ATTEMPT = 7 ]", status=1)
    posse("retry", 1, status=1)
    assert posse.rows("tasks", 1)[0]["attempts"] == 4
    posse("retry", 1, "--retries", 2)


def test_retry_of_a_job_that_succeeded_runs_nothing(posse):
    posse("run", NOTED, ":::", "a")
    posse("retry", 1)
    assert take_ran(posse) == ["a"]


def test_retry_during_a_run_queues_its_failures_again(posse, live_run):
    assert b"running" in posse("retry", 1, "--timeout", "1h", status=2).stderr
    remove(posse, "bad-b")
    status = json.loads(posse("retry", 1, "--json").stdout)
    assert (status["tasks"]["failed"], status["tasks"]["waiting"]) == (0, 2)
    touch(posse, "go")
    assert sorted(lines(finish(live_run)[0])) == [f"done {value}" for value in "abbcd"]
    assert counts(posse) == {"succeeded": 4}


def test_a_task_retried_during_a_run_with_k_is_still_shown(posse):
    touch(posse, "go-a")
    script = HELD + "; echo $POSSE_ATTEMPT; [ {}$POSSE_ATTEMPT != a1 ]"
    run = posse.start("run", "-k", "-j2", script, ":::", "a", "b", bufsize=0)
    assert [run.stdout.readline(), run.stdout.readline()] == [b"done a\n", b"1\n"]
    posse("retry", 1)
    posse.wait_for_tasks(succeeded=1)
    touch(posse, "go")
    assert sorted(lines(finish(run)[0])) == ["1", "2", "done a", "done b"]


def test_retry_says_when_the_jobs_folder_is_gone(posse):
    (folder := posse.work / "gone").mkdir()
    posse("run", "false", cwd=folder, status=1)
    folder.rmdir()
    assert os.fsencode(folder) in posse("retry", 1, status=2).stderr


def test_forget_removes_jobs_and_their_numbers_are_not_used_again(posse):
    for _ in range(3):
        posse("run", "echo", "kept")
    assert [row["job"] for row in posse.rows("forget", 1, "last")] == [1, 3]
    posse("run", "true")
    assert [job["job"] for job in posse.rows("jobs")] == [2, 4]
    assert posse("log", 2).stdout == b"kept\n"
    posse("log", 1, status=2)


def test_forget_refuses_a_running_job(posse, live_run):
    assert b"posse cancel 1" in posse("forget", 1, status=2).stderr
    touch(posse, "go")
    finish(live_run, 1)
    assert counts(posse) == {"succeeded": 3, "failed": 1}
