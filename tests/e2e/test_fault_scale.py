"""Very many tasks cost no memory each and few files, and never keep `status` waiting."""

import json
import os
import signal
import subprocess
import time

import pytest
from faults import (
    AT_GATE,
    MIB,
    PeakMemory,
    finish,
    open_gate,
    proc_number,
    read_proc,
    wait_until_steady,
)
from harness import wait_for

pytestmark = pytest.mark.release_only

MILLION = 1_000_000
MEMORY_BOUND = 50 * MIB
LONG_S = 3000


def files_in(folder):
    return sum(1 for _ in folder.rglob("*"))


def cpu_seconds(pid):
    fields = read_proc(pid, "stat").rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def check_status_answers_during(posse, process, job):
    """Asks until `process` ends. The best of three, so that a loaded machine is not blamed."""
    while True:
        times = []
        while len(times) < 3 and min(times, default=1) >= 1:
            start = time.monotonic()
            posse.status(job)
            times.append(time.monotonic() - start)
        assert min(times) < 1
        if process.poll() is not None:
            return finish(process, 0)


def run_measured(posse, *words, job):
    """Runs a verb with its output in a file, while `status` of `job` must go on answering."""
    with open(posse.work / "listing", "wb") as listing:
        process = posse.start(*words, stdout=listing)
    with PeakMemory(process) as peak:
        check_status_answers_during(posse, process, job)
    assert peak.bytes < MEMORY_BOUND
    return open(posse.work / "listing", "rb")


@pytest.mark.parametrize(
    "count",
    [10_000, pytest.param(MILLION, marks=[pytest.mark.slow, pytest.mark.timeout(2 * LONG_S)])],
)
def test_a_long_job_stays_small_and_even_and_can_be_listed_and_forgotten(posse, count):
    # Every thousandth task has large output, and a last one holds the job open.
    (posse.work / "task.sh").write_text(f"""
        case $1 in {count + 1}) {AT_GATE};; *000) printf '%100000s' '';; esac
        echo $1
    """)
    with open(posse.work / "shown", "wb") as shown:
        job = ["-j", 32, "--array", f"1-{count + 1}", "sh", "task.sh"]
        run = posse.start("run", *job, stdout=shown)
    posse.wait_for_tasks(succeeded=1)

    def reach(goal):
        """The run's memory, and its processor time, which other load does not distort."""
        deadline = time.monotonic() + LONG_S
        while (done := posse.status()["tasks"]["succeeded"]) < goal:
            assert time.monotonic() < deadline
            time.sleep(min(1, (goal - done) / 10_000))
        assert files_in(posse.state) < 100
        return done, proc_number(run.pid, "VmRSS") << 10, cpu_seconds(run.pid)

    marks = [reach(count * tenth // 10) for tenth in (1, 2, 9, 10)]
    assert marks[3][1] - marks[1][1] < 8 * MIB
    assert proc_number(run.pid, "VmHWM") << 10 < MEMORY_BOUND
    if count >= MILLION:
        early, late = ((b[2] - a[2]) / (b[0] - a[0]) for a, b in (marks[:2], marks[2:]))
        assert late < 2 * early

    with run_measured(posse, "tasks", 1, "--json", job=1) as listing:
        for number, line in enumerate(listing, 1):
            task = json.loads(line)
            state = "succeeded" if number <= count else "running"
            assert (task["task"], task["state"], task["attempts"]) == (number, state, 1)
        assert number == count + 1
    open_gate(posse)
    finish(run, 0)
    with open(posse.work / "shown", "rb") as shown:
        assert sorted(map(int, shown)) == list(range(1, count + 2))
    with run_measured(posse, "log", 1, job=1) as listing:
        assert list(map(int, listing)) == list(range(1, count + 2))
    for words in (["tasks", 1], ["results", 1, "--json"]):
        with run_measured(posse, *words, job=1) as listing:
            assert sum(1 for _ in listing) == count + 1 + (words == ["tasks", 1])
    assert b"skipped" in posse("run", "--resume", *job).stderr

    posse("run", "true")
    run_measured(posse, "forget", 1, job=2).close()
    assert not (posse.state / "runs" / "1").exists()


def test_a_million_waiting_tasks_are_listed_and_cancelled_while_status_answers(posse):
    run = posse.start("run", "-j", 2, "--array", f"1-{MILLION}", f"{AT_GATE} # {{}}")
    posse.wait_for_tasks(running=2)
    with run_measured(posse, "tasks", 1, "--json", job=1) as listing:
        assert sum(1 for _ in listing) == MILLION
    assert posse.status()["tasks"]["running"] == 2
    run_measured(posse, "cancel", 1, job=1).close()
    _, summary = finish(run, 1)
    assert posse.status()["tasks"]["cancelled"] == MILLION
    assert "Started twice" not in summary
    posse("forget", 1)


def test_many_slots_with_large_output_make_few_files(posse):
    posse("run", "--json", "-j", 150, "--array", "1-300", "sleep 0.1; printf %50000s {}")
    assert files_in(posse.state) < 30


def test_an_array_of_a_hundred_million_takes_little_memory_and_disk(posse):
    job = ["--array", "1-100000000", "true"]
    for round_number, options in enumerate([[], ["--resume"]], 1):
        run = posse.start("run", *options, *job)
        with PeakMemory(run) as peak:
            posse.wait_for_tasks(succeeded=1000 * round_number, running=1)
            run.send_signal(signal.SIGINT)
            finish(run, 130)
        assert peak.bytes < MEMORY_BOUND
    assert posse.status()["tasks"]["total"] == 100_000_000
    assert posse.rows("tasks", "1.100000000")[0]["inputs"] == ["100000000"]
    assert sum(file.stat().st_size for file in posse.state.rglob("*")) < 20 * MIB


@pytest.mark.parametrize("count", [MILLION, pytest.param(10 * MILLION, marks=pytest.mark.slow)])
def test_lines_of_input_cost_no_memory_each_in_a_run_or_its_resume(posse, count):
    with open(posse.work / "lines", "wb") as lines:
        subprocess.run(["seq", "-f", "sample-%020.0f", str(count)], stdout=lines, check=True)
    for options in ([], ["--resume"]):
        (posse.work / "began").unlink(missing_ok=True)
        run = posse.start("run", *options, f"touch began; {AT_GATE} # {{}}", "::::", "lines")
        with PeakMemory(run) as peak:
            wait_for((posse.work / "began").exists, "the first task")
            wait_until_steady(lambda: posse.status()["tasks"]["total"], "reading to pause")
            run.send_signal(signal.SIGINT)
            finish(run, 130)
        assert peak.bytes < MEMORY_BOUND
    (posse.work / "lines").unlink()
    posse("forget", 1)


def test_thousands_of_failures_make_a_short_summary_in_bounded_memory(posse):
    run = posse.start("run", "--array", "1-4000", "sh", "-c", "exit $(({} % 2))")
    with PeakMemory(run) as peak:
        _, summary = finish(run, 1)
    assert "2000 failed" in summary.replace(",", "")
    assert len(summary.splitlines()) < 20
    assert peak.bytes < MEMORY_BOUND
