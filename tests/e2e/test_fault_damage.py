"""Damaged state is named, what can be read is kept, and nothing starts empty in silence."""

import json
import math
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from faults import AT_GATE, executions, finish, open_gate, wait_until_all_gone
from harness import wait_for

BLOCK = 4096
COUNT = 14
LAST_BEFORE_KILL = 12
LARGE = 3
# Long inputs spread the store over several pages, and one large output gets a segment of its own.
INPUTS = [f"{n}-" + "i" * 700 for n in range(1, COUNT + 1)]
TASK = f"""
echo $POSSE_TASK >> ran
[ $POSSE_TASK -le {LAST_BEFORE_KILL} ] || {AT_GATE}
[ $POSSE_TASK != {LARGE} ] || seq 9000
echo $1
"""
JOB = ["-j", 1, "sh", "task.sh", ":::", *INPUTS]


def output_of(task):
    large = "".join(f"{n}\n" for n in range(1, 9001)) if task == LARGE else ""
    return large + INPUTS[task - 1] + "\n"


def cuts(data):
    lengths = {0, 1, 20, 100, BLOCK, BLOCK + 100, len(data) // 2, len(data) - BLOCK, len(data) - 1}
    return {f"cut to {n}": data[:n] for n in sorted(lengths) if 0 <= n < len(data)}


def zeroings(data):
    return {
        f"zeroed at {at}": data[:at] + bytes(len(data[at : at + BLOCK])) + data[at + BLOCK :]
        for at in range(0, len(data), BLOCK)
    }


class Scene:
    """The state that a run left, to be damaged again and again."""

    def __init__(self, posse, ending):
        self.posse = posse
        self.folder = posse.state / "runs" / "1"
        (posse.work / "task.sh").write_text(TASK)
        if ending == "finished":
            open_gate(posse)
            posse("run", *JOB)
            self.recorded = set(range(1, COUNT + 1))
        else:
            with open(posse.work / "shown", "wb") as shown:
                run = posse.start("run", *JOB, stdout=shown)
            posse.wait_for_tasks(succeeded=LAST_BEFORE_KILL)
            wait_for(lambda: LAST_BEFORE_KILL + 1 in executions(posse), "the next task")
            run.kill()
            finish(run, None)
            wait_until_all_gone(posse)
            open_gate(posse)
            self.recorded = set(range(1, LAST_BEFORE_KILL + 1))
        self.sound = posse.state.with_name("sound")
        shutil.copytree(posse.state, self.sound)

    def original(self, name):
        return (self.sound / "runs" / "1" / name).read_bytes()

    def damage(self, name, data):
        shutil.rmtree(self.posse.state)
        shutil.copytree(self.sound, self.posse.state)
        (self.posse.work / "ran").write_text("")
        if data is None:
            (self.folder / name).unlink()
        else:
            (self.folder / name).write_bytes(data)

    def read(self):
        """Checks that all that is shown is true; returns what is kept, and if damage was named."""
        tasks = self.posse("tasks", 1, "--json")
        log = self.posse("log", 1, "--json", status=None)
        rows = [json.loads(line) for line in tasks.stdout.splitlines()]
        assert all(row["inputs"] == [INPUTS[row["task"] - 1]] for row in rows if row["inputs"])
        succeeded = {row["task"] for row in rows if row["state"] == "succeeded"}
        logged = [json.loads(line) for line in log.stdout.splitlines()]
        whole = {row["task"]: row["stdout"] for row in logged if not row["missing"]}
        readable = succeeded & set(whole)
        assert all(whole[task] == output_of(task) for task in readable)
        assert log.returncode == (3 if any(row["missing"] for row in logged) else 0)
        complete = [row["inputs"] for row in rows] == [[text] for text in INPUTS]
        return succeeded, readable, complete, b"damage" in tasks.stderr + log.stderr

    def check_reading_then_resuming(self):
        succeeded, readable, complete, named = self.read()
        assert succeeded <= self.recorded
        assert named or (complete and readable == self.recorded), "damage went unmentioned"
        if succeeded != self.recorded:
            assert b"damage" in self.posse("status", 1).stderr, "the damage was soon forgotten"
        self.resume()
        assert not readable & set(executions(self.posse)), "a task that was kept ran again"

    def check_resuming_at_once(self):
        named = b"damage" in self.resume().stderr
        assert named or not self.recorded & set(executions(self.posse)), "reran in silence"

    def resume(self):
        result = self.posse("run", "--resume", *JOB, status=None)
        lost_output = result.returncode == 3 and b"is lost" in result.stderr
        assert result.returncode == 0 or lost_output, result.stderr
        assert set(executions(self.posse).values()) <= {1}
        rows = self.posse.rows("tasks", 1)
        assert [(row["state"], *row["inputs"]) for row in rows] == [
            ("succeeded", text) for text in INPUTS
        ]
        assert self.posse.status()["state"] == "succeeded"
        return result

    def check_forgetting(self):
        self.posse("forget", 1)
        assert not self.folder.exists()


FILES = {
    "finished": ["store.db", "job", "output.0", "output.2"],
    "killed": ["store.db", "store.db-wal", "job", "output.0", "starts", "witness", "lock"],
}


@pytest.mark.parametrize("most", [2, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("ending", "name"), [(ending, name) for ending, names in FILES.items() for name in names]
)
def test_damage_to_any_file_is_named_or_harmless(posse, ending, name, most):
    scene = Scene(posse, ending)
    cases = {"deleted": None}
    for kind in (cuts, zeroings):
        variants = list(kind(scene.original(name)).items())
        cases |= variants[:: -math.ceil(len(variants) / most)]
    problems = []
    for case, data in cases.items():
        for check in (
            scene.check_reading_then_resuming,
            scene.check_resuming_at_once,
            scene.check_forgetting,
        ):
            scene.damage(name, data)
            try:
                check()
            except AssertionError as error:
                problems.append(f"{case}, {check.__name__}: {str(error)[:400]}")
    assert not problems, "\n".join(problems)


def test_tasks_whose_inputs_were_lost_are_not_counted_twice(posse):
    job = ["-k", "echo", ":::", "first-input", "second-input"]
    posse("run", *job)
    database = posse.state / "runs" / "1" / "store.db"
    data = database.read_bytes()
    database.write_bytes(zeroings(data)[f"zeroed at {data.index(b'second') // BLOCK * BLOCK}"])
    assert b"damaged" in posse("run", "--resume", *job).stderr
    assert posse.status()["tasks"]["total"] == 2
    assert posse("log", 1).stdout == b"first-input\nsecond-input\n"


def test_a_store_without_its_first_page_loses_nothing(posse):
    scene = Scene(posse, "finished")
    data = scene.original("store.db")
    scene.damage("store.db", bytes(BLOCK) + data[BLOCK:])
    succeeded, readable, complete, named = scene.read()
    assert (succeeded, readable, complete, named) == (scene.recorded, scene.recorded, True, True)
    assert (scene.folder / "store.db.damaged").read_bytes() == bytes(BLOCK) + data[BLOCK:]


def test_one_zeroed_block_among_many_results_costs_only_some_of_them(posse):
    job = ["-j", 2, "--array", "1-3000", "true"]
    posse("run", *job)
    database = posse.state / "runs" / "1" / "store.db"
    with open(database, "r+b") as file:
        file.seek(database.stat().st_size // BLOCK * 2 // 3 * BLOCK)
        file.write(bytes(BLOCK))
    result = posse("run", "--resume", "--json", *job)
    assert json.loads(result.stdout)["tasks"]["succeeded"] == 3000
    assert b"damaged" in result.stderr
    skipped = re.search(rb"skipp\w+ (\d+)", result.stderr.replace(b",", b""))
    assert int(skipped[1]) > 1500


def test_damaged_output_costs_only_the_tasks_that_it_belongs_to(posse):
    scene = Scene(posse, "finished")
    data = scene.original("output.0")
    scene.damage("output.0", data[:1] + b"?" + data[2:])
    assert scene.read() == (scene.recorded, scene.recorded - {1}, True, True)
    result = posse("log", 1, status=3)
    assert result.stdout.decode() == "".join(output_of(task) for task in range(2, COUNT + 1))
    assert b"output.0" in result.stderr


def test_undelivered_output_that_was_lost_is_made_again_by_a_resume(posse):
    job = ["--array", "1-3", "echo {} >> ran; echo {}"]
    posse("run", "--json", *job)
    (posse.state / "runs" / "1" / "output.0").write_bytes(b"")
    result = posse("run", "--resume", *job)
    assert b"damaged" in result.stderr
    assert sorted(result.stdout.split()) == [b"1", b"2", b"3"]
    assert executions(posse) == Counter({1: 2, 2: 2, 3: 2})


def test_a_cut_journal_of_starts_never_hides_that_a_task_ran(posse):
    scene = Scene(posse, "killed")
    data = scene.original("starts")
    hidden = []
    for length in range(0, len(data), 8):
        scene.damage("starts", data[:length])
        posse("run", "--resume", "--no-rerun", *JOB, status=None)
        if LAST_BEFORE_KILL + 1 in executions(posse):
            hidden.append(length)
    assert hidden == []


def test_forget_removes_output_kept_elsewhere_although_the_label_is_damaged(posse):
    posse("run", "--spool", "spool", "echo", "a")
    (posse.state / "runs" / "1" / "job").write_bytes(b"")
    posse("forget", 1)
    assert list((posse.work / "spool").iterdir()) == []


def test_a_job_beyond_repair_is_named_and_hides_no_other(posse):
    for word in "abc":
        posse("run", "echo", ":::", word)
    for file in (posse.state / "runs" / "2").iterdir():
        file.write_bytes(bytes(file.stat().st_size))
    assert [job["state"] for job in posse.rows("jobs")] == ["succeeded", "damaged", "succeeded"]
    assert b"posse forget 2" in posse("status", 2, status=3).stderr
    posse("forget", 2)
    assert [job["job"] for job in posse.rows("jobs")] == [1, 3]


@pytest.mark.parametrize("name", ["last", "kept"])
@pytest.mark.parametrize(
    "data", [None, b"", b"1", bytes(9), b"\xff-7 x\n" * 9, b"9" * 30], ids=lambda data: repr(data)
)
def test_damage_to_the_lists_of_jobs_harms_no_job(posse, name, data):
    for word in "ab":
        posse("run", "echo", ":::", word)
    path = posse.state / "runs" / name
    path.unlink() if data is None else path.write_bytes(data)
    for word in "cd":
        posse("run", "echo", ":::", word)
    logs = [posse("log", job["job"]).stdout for job in posse.rows("jobs")]
    assert logs == [b"a\n", b"b\n", b"c\n", b"d\n"]


def test_a_store_of_a_newer_format_is_refused_by_name_and_left_as_it_is(posse):
    job = ["echo", ":::", "a"]
    posse("run", *job)
    path = posse.state / "runs" / "1" / "store.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version=99")
    before = path.read_bytes()
    for words in (["status", 1], ["log", 1], ["retry", 1], ["run", "--resume", *job]):
        message = posse(*words, status=3).stderr
        assert b"has format 99" in message
        assert b"newer Posse" in message
    assert path.read_bytes() == before
    assert posse("run", *job).stdout == b"a\n"
