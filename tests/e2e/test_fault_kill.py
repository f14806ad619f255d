"""After `kill -9` at any moment, a resume finishes the job and reruns no recorded task."""

import contextlib
import json
import os
import random
import re
import signal
import time
from collections import Counter

import pytest
from faults import (
    AT_GATE,
    executions,
    finish,
    keepers,
    lines_of,
    numbers_in,
    once_each,
    open_gate,
    parent_of,
    strace,
    tasks_in,
    wait_until_all_gone,
)
from harness import wait_for

# The lock lasts as long as any process of an attempt, so it shows two attempts at once.
TASK = """
exec 9> locks/$1
flock -n 9 || echo $1 >> overlaps
echo $1 >> ran
echo $1
"""


def seeds(quick, all_in_all):
    slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, all_in_all)]
    return [*range(quick), *slow]


def named_as_started_twice(summary):
    found = re.search(r"Started twice, after being cut short: (.*)", summary)
    ranges = re.findall(r"(\d+)(?:-(\d+))?", re.sub(r"\(.*?\)", "", found[1]) if found else "")
    return {task for first, last in ranges for task in range(int(first), int(last or first) + 1)}


class Trial:
    """One job that is killed and resumed, held against what its tasks really did."""

    def __init__(self, posse, count, *options, source="array"):
        self.posse = posse
        self.count = count
        (posse.work / "locks").mkdir(exist_ok=True)
        (posse.work / "task.sh").write_text(TASK)
        (posse.work / "inputs").write_text("".join(f"{n}\n" for n in range(1, count + 1)))
        sources = {"array": ["--array", f"1-{count}"], "file": []}[source]
        self.words = [*options, *sources, "sh", "task.sh", *([] if sources else ["::::", "inputs"])]
        self.job = None
        self.shown = set()
        self.recorded = {}

    def start(self, **options):
        resume = ["--resume"] if self.job else []
        with open(self.posse.work / "shown", "ab") as shown:
            return self.posse.start("run", *resume, *self.words, stdout=shown, **options)

    def take_stock(self):
        """Looks at what a kill has left, without waiting for the dying tasks."""
        result = self.posse("jobs", "--json")
        assert result.stderr == b""
        jobs = [json.loads(line) for line in result.stdout.splitlines()]
        if not jobs:
            assert executions(self.posse) == {}
            return
        (job,) = jobs
        assert job["state"] in ("interrupted", "succeeded", "failed")
        assert job["tasks"]["running"] == 0
        self.job = job["job"]
        succeeded = tasks_in(self.posse, "succeeded", self.job)
        ran = executions(self.posse)
        self.shown = {int(line) for line in lines_of(self.posse.work / "shown")}
        assert self.shown <= succeeded <= set(ran)
        assert set(self.recorded) <= succeeded
        self.recorded = {task: ran[task] for task in succeeded} | self.recorded

    def conclude(self, status=0):
        """Resumes to the end, and returns the tasks' rows and the summary."""
        _, summary = finish(self.start(), status)
        rows = self.posse.rows("tasks", "last")
        ran = executions(self.posse)
        assert [row["inputs"] for row in rows] == [[str(n)] for n in range(1, self.count + 1)]
        assert lines_of(self.posse.work / "overlaps") == []
        assert {task: ran[task] for task in self.recorded} == self.recorded
        assert [row for row in rows if row["attempts"] < ran[row["task"]]] == []
        succeeded = [row["task"] for row in rows if row["state"] == "succeeded"]
        assert {int(line) for line in lines_of(self.posse.work / "shown")} == set(succeeded)
        assert numbers_in(self.posse("log", "last").stdout) == succeeded
        assert set(succeeded) <= set(ran)
        return rows, summary

    def conclude_with_success(self):
        rows, summary = self.conclude()
        assert {row["state"] for row in rows} == {"succeeded"}
        repeated = {row["task"] for row in rows if row["attempts"] > 1}
        assert named_as_started_twice(summary) == repeated

    def kill_at_random(self, chance):
        """During start-up, in the thick of it, or as the last task ends."""
        moment = chance.choice(["start", "middle", "middle", "end"])
        done = len(executions(self.posse))
        goal = {"start": 0, "middle": done + chance.randrange(1, 60), "end": self.count}[moment]
        run = self.start()
        wait_for(
            lambda: len(executions(self.posse)) >= goal or run.poll() is not None, "the moment"
        )
        time.sleep(chance.uniform(0, 0.03 if moment == "start" else 0.005))
        run.kill()
        run.wait()
        self.take_stock()


@pytest.mark.parametrize("seed", seeds(8, 80))
def test_a_resume_after_kills_at_random_finishes_and_reruns_nothing_recorded(posse, seed):
    chance = random.Random(seed)
    options = ["-j", chance.choice([1, 2, 8]), *chance.choice([[], ["-k"]])]
    trial = Trial(posse, 150, *options, source=chance.choice(["array", "file"]))
    for _ in range(5):
        trial.kill_at_random(chance)
    trial.conclude_with_success()


@pytest.mark.parametrize("seed", seeds(4, 40))
def test_no_rerun_never_runs_a_task_twice(posse, seed):
    chance = random.Random(seed)
    trial = Trial(posse, 150, "-j", chance.choice([1, 2, 8]), "--no-rerun")
    for _ in range(4):
        trial.kill_at_random(chance)
    rows, _ = trial.conclude(status=None)
    assert set(executions(posse).values()) == {1}
    assert all(row["state"] == "succeeded" or "fate is unknown" in row["reason"] for row in rows)


@pytest.mark.parametrize(
    "call",
    [
        "fsync",
        "fdatasync",
        "ftruncate",
        "unlink,unlinkat",
        pytest.param("pwrite64", marks=pytest.mark.slow),
        pytest.param("openat", marks=pytest.mark.slow),
    ],
)
def test_a_kill_before_any_step_on_disk_is_survived(posse, tmp_path, call):
    for nth in range(1, 1000):
        trial = Trial(posse, 4, "-j", 2)
        inject = f"inject={call}:signal=KILL:when={nth}"
        tracer = strace(posse, tmp_path / "trace", "-b", "execve", "-e", call, "-e", inject)
        run = trial.start(wrapper=tracer)
        finish(run, None)
        if run.returncode == 0:
            break
        assert run.returncode == -signal.SIGKILL
        trial.take_stock()
        trial.conclude_with_success()
        posse("forget", "last")
        for name in ("ran", "shown"):
            (posse.work / name).unlink()
    assert nth > 1


@pytest.mark.parametrize("seed", seeds(2, 20))
def test_a_run_outlasts_keepers_that_are_killed_at_random(posse, seed):
    chance = random.Random(seed)
    trial = Trial(posse, 300, "-j", 4)
    run = trial.start()
    for goal in sorted(chance.sample(range(10, 200), 3)):
        wait_for(lambda goal=goal: len(executions(posse)) >= goal, "the moment")
        # Their parent has that name too, and so has a task until it has called exec.
        victims = [pid for pid in keepers(posse) if parent_of(parent_of(pid)) == run.pid]
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(victims), signal.SIGKILL)
    _, summary = finish(run, 0)
    ran = executions(posse)
    assert numbers_in((posse.work / "shown").read_bytes()) == list(range(1, 301))
    assert lines_of(posse.work / "overlaps") == []
    assert {task for task in ran if ran[task] > 1} <= named_as_started_twice(summary)


def test_only_tasks_that_had_started_count_as_started_twice(posse):
    job = ["-j", 2, "--array", "1-50", f"echo {{}} >> ran; [ {{}} -le 20 ] || {AT_GATE}"]
    run = posse.start("run", *job)
    posse.wait_for_tasks(succeeded=20)
    wait_for(lambda: len(executions(posse)) == 22, "both slots to be held")
    run.kill()
    wait_until_all_gone(posse)
    held = set(executions(posse)) - set(range(1, 21))
    open_gate(posse)
    summary = posse("run", "--resume", *job).stderr.decode()
    assert executions(posse) == once_each(50) + Counter(held)
    assert named_as_started_twice(summary) == held
    assert {row["task"]: row["attempts"] for row in posse.rows("tasks", 1)} == executions(posse)


def test_a_task_that_no_rerun_failed_is_not_said_to_have_succeeded(posse):
    job = ["-j", 1, "--no-rerun", "--array", "1-3", f"echo {{}} >> ran; [ {{}} = 1 ] || {AT_GATE}"]
    run = posse.start("run", *job)
    posse.wait_for_tasks(succeeded=1)
    wait_for(lambda: 2 in executions(posse), "the second task")
    run.kill()
    open_gate(posse)
    summary = posse("run", "--resume", *job, status=1).stderr
    assert tasks_in(posse, "succeeded") == {1, 3}
    assert b"task 2 (input 2) failed: lost" in summary
    assert b"skipped 1 that had already succeeded" in summary


def test_output_that_was_recorded_but_not_shown_appears_on_resume(posse):
    script = f"echo {{}} >> ran; [ {{}} != 1 ] || {AT_GATE}; echo {{}}"
    job = ["-k", "-j", 2, "--array", "1-5", script]
    run = posse.start("run", *job)
    posse.wait_for_tasks(succeeded=4)
    run.kill()
    assert finish(run, None)[0] == b""
    open_gate(posse)
    assert posse("run", "--resume", *job).stdout == b"1\n2\n3\n4\n5\n"
    assert executions(posse) == once_each(5) + Counter([1])


def test_of_two_resumes_at_once_only_one_runs_the_tasks(posse):
    job = ["-j", 1, "--array", "1-3", f"echo {{}} >> ran; {AT_GATE}"]
    run = posse.start("run", *job)
    wait_for(lambda: executions(posse), "the first task")
    run.kill()
    rivals = [posse.start("run", "--resume", *job) for _ in range(2)]
    (loser,) = wait_for(lambda: [r for r in rivals if r.poll() is not None], "one to give way")
    assert "job 1 is still running" in finish(loser, 2)[1]
    open_gate(posse)
    rivals.remove(loser)
    finish(rivals[0], 0)
    assert executions(posse) == {1: 2, 2: 1, 3: 1}


def test_a_run_on_another_host_is_named_and_can_be_resumed_once_dead(posse):
    rename = 'python3 -c "import socket; socket.sethostname(\'login-2\')" && exec "$@"'
    job = ["-j", 1, "--array", "1-3", f"echo {{}} >> ran; [ {{}} = 1 ] || {AT_GATE}"]
    run = posse.start("run", *job, wrapper=["unshare", "-Uru", "sh", "-c", rename, "sh"])
    wait_for(lambda: 2 in executions(posse), "the second task")
    for words in (["status", 1], ["forget", 1], ["run", "--resume", *job]):
        assert b"running on login-2" in posse(*words, status=3).stderr
    assert b"running on login-2" in posse("retry", 1, "--force", status=3).stderr
    run.kill()
    run.wait()
    open_gate(posse)
    posse("run", "--resume", *job)
    tasks = posse.rows("tasks", 1)
    assert [task["state"] for task in tasks] == ["succeeded"] * 3
    assert tasks[1]["earlier"][0]["reason"].startswith("lost")
    assert tasks[2]["node"] == os.uname().nodename
    assert {task["task"]: task["attempts"] for task in tasks} == executions(posse)
