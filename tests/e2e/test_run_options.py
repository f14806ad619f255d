"""What each option of `posse run` does to scheduling and to failures."""

import itertools
import json
import os
import shlex
import subprocess

import pytest
from everyday import (
    HELD,
    NOTED,
    counts,
    disk_use_bytes,
    files_under,
    finish,
    held_pids,
    lines,
    process_state,
    states,
    take_ran,
    touch,
)
from harness import PATIENCE_S


@pytest.mark.parametrize("slots", [1, 3, 20])
def test_j_tasks_run_at_once_and_no_more(posse, slots):
    run = posse.start("run", "-j", slots, "--array", f"1-{slots + 2}", HELD)
    held_pids(posse, *range(1, slots + 1))
    posse.wait_for_tasks(running=slots)
    assert counts(posse) == {"running": slots, "waiting": 2}
    touch(posse, "go-1")
    held_pids(posse, slots + 1)
    assert not (posse.work / f"started-{slots + 2}").exists()
    touch(posse, "go")
    finish(run)


def test_j_bounds_short_tasks_too(posse):
    posse("run", "-j3", "--array", "1-200", "echo 1 >> steps; echo -1 >> steps # {}")
    steps = [int(step) for step in (posse.work / "steps").read_text().split()]
    assert len(steps) == 400
    assert max(itertools.accumulate(steps)) <= 3


def test_the_default_is_a_task_for_each_usable_cpu(posse):
    one_cpu = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    result = posse("run", "--array", "1-20", "echo", "{%}", wrapper=one_cpu)
    assert set(lines(result.stdout)) == {"1"}


def test_one_slot_runs_tasks_in_input_order(posse):
    posse("run", "-j1", "--array", "1-100", "echo {} >> order")
    assert (posse.work / "order").read_text().split() == [str(n) for n in range(1, 101)]


@pytest.mark.parametrize("order", [(), ("-k",)])
def test_a_long_task_does_not_hold_short_ones_back(posse, order):
    # By task 150 the tasks are known to be short, so some are queued behind the long one.
    script = "if [ {} = 150 ]; then until [ -e go ]; do sleep 0.01; done; fi"
    run = posse.start("run", "-j2", *order, "--array", "1-300", script)
    posse.wait_for_tasks(succeeded=299)
    touch(posse, "go")
    finish(run)


def test_tasks_that_wait_for_each_other_meet(posse):
    script = (
        "if [ {} -gt 200 ]; then touch here-{}; "
        "until [ $(ls | wc -l) = 4 ]; do sleep 0.01; done; fi"
    )
    posse("run", "-j4", "--array", "1-204", script)


def test_a_dry_run_prints_commands_and_leaves_nothing(posse):
    result = posse("run", "--dry-run", "touch", "{.}.{#}", ":::", "a.x", "b c.x")
    commands = [shlex.split(line) for line in lines(result.stdout)]
    assert commands == [["touch", "a.1"], ["touch", "b c.2"]]
    assert os.listdir(posse.work) == []
    assert not posse.state.exists()


@pytest.mark.parametrize(
    "command",
    [["printf", "<%s>", "{}", ">"], ['printf "<%s>" "x {}" | cat'], ["sh", "-c", "printf %s '{}'"]],
)
def test_a_shell_does_with_a_dry_run_what_the_run_does(posse, command):
    words = [*command, ":::", "it's", 'a  "b"', "$HOME", "two\nlines", ""]
    script = posse("run", "--dry-run", *words).stdout
    pasted = subprocess.run(["bash"], input=script, cwd=posse.work, capture_output=True, check=True)
    assert pasted.stdout == posse("run", "-k", *words).stdout


def test_a_dry_run_can_be_json(posse):
    rows = posse.rows("run", "--dry-run", "echo", ":::", "a b")
    assert rows == [{"task": 1, "inputs": ["a b"], "command": "echo 'a b'"}]


def test_a_failure_does_not_stop_the_other_tasks(posse):
    posse("run", "-j1", "exit {}", ":::", "0", "7", "0", status=1)
    assert states(posse) == ["succeeded", "failed", "succeeded"]


def test_retries_are_further_attempts_and_only_the_last_is_shown(posse):
    script = "echo {} $POSSE_ATTEMPT; [ $POSSE_ATTEMPT -ge {} ]"
    result = posse("run", "-k", "--retries", 2, "--array", "1-4", script, status=1)
    assert lines(result.stdout) == ["1 1", "2 2", "3 3", "4 3"]
    tasks = posse.rows("tasks", 1)
    assert [task["attempts"] for task in tasks] == [1, 2, 3, 3]
    assert counts(posse) == {"succeeded": 3, "failed": 1}


def test_a_timeout_ends_only_the_task_that_overruns_and_keeps_its_output(posse):
    script = "echo $$; exec sleep {}"
    result = posse("run", "-k", "-j1", "--timeout", "2s", script, ":::", 600, 0, status=1)
    slow, quick = posse.rows("tasks", 1)
    assert (slow["state"], quick["state"]) == ("failed", "succeeded")
    assert slow["reason"].startswith("timeout")
    assert slow["finished"] - slow["started"] >= 1.99
    assert process_state(int(lines(result.stdout)[0])) is None


def test_a_task_that_exits_cleanly_when_timed_out_has_failed(posse):
    posse("run", "--timeout", "300ms", "trap 'exit 0' TERM; sleep 600 & wait", status=1)
    assert posse.rows("tasks", 1)[0]["reason"].startswith("timeout")


def test_a_task_that_timed_out_is_retried(posse):
    posse("run", "--timeout", "50ms", "--retries", 1, "sleep", 600, status=1)
    assert posse.rows("tasks", 1)[0]["attempts"] == 2


def test_max_fails_is_exact_on_one_slot(posse):
    touch(posse, "bad-100", "bad-120", "bad-121")
    result = posse("run", "-j1", "--max-fails", 2, "--array", "1-1000", NOTED, status=1)
    assert sorted(map(int, take_ran(posse))) == list(range(1, 121))
    assert counts(posse) == {"succeeded": 118, "failed": 2, "cancelled": 880}
    assert b"--max-fails" in result.stderr


def test_max_fails_lets_running_tasks_finish(posse):
    run = posse.start("run", "-j2", "--max-fails", 1, "--array", "1-9", HELD + "; [ {} = 1 ]")
    held_pids(posse, 1, 2)
    touch(posse, "go-2")
    posse.wait_for_tasks(failed=1)
    touch(posse, "go")
    finish(run, 1)
    assert counts(posse) == {"succeeded": 1, "failed": 1, "cancelled": 7}


def test_max_fails_does_not_count_attempts_that_are_retried(posse):
    posse("run", "--max-fails", 1, "--retries", 1, "--array", "1-5", "[ $POSSE_ATTEMPT = 2 ] # {}")


def test_max_fails_ends_a_run_whose_pipe_stays_open(posse):
    run = posse.start("run", "--max-fails", 1, "false", stdin=subprocess.PIPE, bufsize=0)
    run.stdin.write(b"a\n")
    assert run.wait(PATIENCE_S) == 1


def test_spool_keeps_the_output_elsewhere_until_the_job_is_forgotten(posse, tmp_path):
    spool = posse.work / "scratch" / "output"
    posse("run", "--spool", "scratch/output", "head", "-c", "4000000", "/dev/zero")
    assert disk_use_bytes(spool) > 3_000_000 > disk_use_bytes(posse.state)
    assert posse("log", 1, cwd=tmp_path).stdout == bytes(4_000_000)
    posse("forget", 1)
    assert files_under(spool) == []


def test_a_spool_that_cannot_be_made_runs_nothing(posse):
    touch(posse, "file")
    result = posse("run", "--spool", "file/below", "touch", "made", status=3)
    assert b"file/below" in result.stderr
    assert os.listdir(posse.work) == ["file"]
    assert posse.rows("jobs") == []


def test_quiet_is_silent_unless_a_task_fails(posse):
    result = posse("run", "--quiet", "--local", "echo", ":::", "a")
    assert (result.stdout, result.stderr) == (b"a\n", b"")
    assert b"exit code 1" in posse("run", "-q", "false", status=1).stderr


def test_json_prints_the_status_in_place_of_the_output(posse):
    result = posse("run", "--json", "echo noise; exit {}", ":::", 0, 1, status=1)
    status = json.loads(result.stdout)
    assert status == posse.status()
    assert (status["state"], status["tasks"]["failed"]) == ("failed", 1)
    assert posse("log", 1).stdout == b"noise\nnoise\n"
