"""On a full disk nothing unstored is acknowledged, and the job goes on once there is room."""

import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest
from faults import (
    AT_GATE,
    MIB,
    always_behind,
    check_no_run_is_uncounted,
    executions,
    finish,
    first_message,
    numbers_in,
    once_each,
    open_gate,
    processes,
    tasks_in,
    ulimit,
    wait_until_steady,
)
from harness import wait_for

FULL = "No space left on device"


class Disk:
    """A small file system that only this test's commands see."""

    def __init__(self, posse, path, holder):
        self.path = path
        self.from_outside = Path(f"/proc/{holder.pid}/root{path}")
        enter = ["nsenter", "-t", str(holder.pid), "-U", "-m", "--preserve-credentials"]
        self.enter = [*enter, "env", "-C", posse.work]
        always_behind(posse, self.enter)

    def fill(self, leave=0):
        with open(self.from_outside / "filler", "ab", buffering=0) as filler:
            with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
                while True:
                    filler.write(bytes(MIB))
            filler.truncate(max(0, filler.tell() - leave))

    def make_room(self):
        (self.from_outside / "filler").unlink()


def small_disk(posse, path):
    path.mkdir()
    script = 'mount -t tmpfs -o size=24M,mode=700 tmpfs "$0" && echo ready && exec cat'
    with subprocess.Popen(
        ["unshare", "-Urm", "sh", "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield Disk(posse, path, holder)


@pytest.fixture
def state_disk(posse):
    yield from small_disk(posse, posse.state)


@pytest.fixture
def other_disk(posse, tmp_path):
    yield from small_disk(posse, tmp_path / "disk")


def output_of(task, size):
    return (f"{task}\n" * size).encode()[:size]


class Stalled:
    """A run whose disk filled after its first two tasks, and which has said so."""

    def __init__(self, posse, disk, size, *options, count=8):
        self.posse = posse
        self.expected = b"".join(output_of(task, size) for task in range(1, count + 1))
        script = f"echo {{}} >> ran; [ {{}} -le 2 ] || {AT_GATE}; yes {{}} | head -c {size}"
        self.words = ["-k", "-j", 2, *options, "--array", f"1-{count}", script]
        self.out = posse.work / "out"
        self.err = posse.work / "err"
        with open(self.out, "wb") as out, open(self.err, "wb") as err:
            self.run = posse.start("run", *self.words, stdout=out, stderr=err)
        posse.wait_for_tasks(succeeded=2)
        wait_for(lambda: self.out.stat().st_size == 2 * size, "the first output")
        disk.fill()
        open_gate(posse)
        wait_for(lambda: "full" in self.messages() or "space" in self.messages(), "a complaint")

    def messages(self):
        return self.err.read_text()


SIZES = pytest.mark.parametrize("size", [10_000, MIB], ids=["small", "large"])


@pytest.fixture(params=["state", "spool"])
def place(request):
    """A disk, and the options that put the output there."""
    if request.param == "state":
        return request.getfixturevalue("state_disk"), []
    disk = request.getfixturevalue("other_disk")
    return disk, ["--spool", disk.path]


@SIZES
def test_a_job_waits_on_a_full_disk_and_goes_on_once_there_is_room(posse, place, size):
    disk, options = place
    stalled = Stalled(posse, disk, size, *options)
    assert posse.status()["tasks"]["succeeded"] == 2
    assert tasks_in(posse, "succeeded") == {1, 2}
    assert posse("log", 1).stdout == stalled.out.read_bytes() == stalled.expected[: 2 * size]
    disk.make_room()
    finish(stalled.run, 0)
    assert stalled.out.read_bytes() == stalled.expected
    assert posse("log", 1).stdout == stalled.expected
    assert executions(posse) == once_each(8)
    assert len(stalled.messages().splitlines()) < 6


@SIZES
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_run_that_is_stopped_on_a_full_disk_can_be_resumed(posse, place, size, how):
    disk, options = place
    stalled = Stalled(posse, disk, size, *options)
    stalled.run.send_signal(how)
    assert stalled.run.wait(15) == (130 if how == signal.SIGINT else -how)
    assert how == signal.SIGKILL or "--resume" in stalled.messages()
    assert posse.status()["state"] == "interrupted"
    assert tasks_in(posse, "succeeded") == {1, 2}
    disk.make_room()
    assert posse("run", "--resume", *stalled.words).stdout.endswith(stalled.expected[2 * size :])
    assert posse("log", 1).stdout == stalled.expected
    check_no_run_is_uncounted(posse)


@SIZES
def test_cancel_stops_a_job_on_a_full_disk(posse, place, size):
    disk, options = place
    stalled = Stalled(posse, disk, size, *options)
    posse("cancel", 1, timeout_s=20)
    finish(stalled.run, None)
    assert stalled.run.returncode in (1, 3)
    assert processes(posse) == []
    assert tasks_in(posse, "succeeded") == {1, 2}
    posse("forget", 1)


def test_tasks_stop_starting_while_results_cannot_be_stored(posse, state_disk):
    Stalled(posse, state_disk, 10_000, count=20_000)
    assert wait_until_steady(lambda: len(executions(posse)), "tasks to stop starting") < 5000


def test_waiting_for_room_does_not_count_against_a_timeout(posse, other_disk):
    stalled = Stalled(posse, other_disk, MIB, "--spool", other_disk.path, "--timeout", "3s")
    with pytest.raises(subprocess.TimeoutExpired):
        stalled.run.wait(3.5)
    other_disk.make_room()
    finish(stalled.run, 0)
    assert stalled.out.read_bytes() == stalled.expected


def test_forgetting_an_old_job_makes_room_for_a_waiting_one(posse, state_disk):
    posse("run", "--json", "head", "-c", "8M", "/dev/zero")
    run = posse.start("run", "--json", f"touch began; {AT_GATE}; head -c 4M /dev/zero")
    wait_for((posse.work / "began").exists, "the task")
    state_disk.fill()
    open_gate(posse)
    assert FULL in first_message(run)
    posse("forget", 1)
    finish(run, 0)
    assert posse("log", 2).stdout == bytes(4 * MIB)


@pytest.mark.parametrize("ending", ["finished", "killed"])
def test_reports_and_forget_work_on_a_full_disk(posse, state_disk, ending):
    run = posse.start("run", "-j", 1, "--array", "1-4", f"[ {{}} -le 3 ] || {AT_GATE}; echo {{}}")
    posse.wait_for_tasks(succeeded=3)
    open_gate(posse) if ending == "finished" else run.kill()
    finish(run, None)
    done = [1, 2, 3, 4] if ending == "finished" else [1, 2, 3]
    for words in (["status", 1], ["jobs"], ["results", 1], ["tasks", 1]):
        state_disk.fill()
        assert posse(*words).stderr == b""
    assert posse.status()["tasks"]["succeeded"] == len(done)
    assert numbers_in(posse("log", 1).stdout) == done
    state_disk.fill()
    posse("forget", 1)
    assert posse.rows("jobs") == []


def test_a_disk_that_is_full_at_the_start_is_one_clear_error(posse, state_disk):
    state_disk.fill()
    result = posse("run", "echo {} >> ran", ":::", 1, status=3)
    assert len(result.stderr.splitlines()) == 1
    assert os.fsencode(posse.state) in result.stderr
    assert executions(posse) == {}
    assert posse.rows("jobs") == []
    state_disk.make_room()
    assert posse("run", "echo", "fine").stdout == b"fine\n"


def test_with_any_little_room_a_run_fails_at_once_or_waits_and_ends_well(posse, state_disk):
    for blocks in range(1, 40):
        (posse.work / "ran").write_text("")
        state_disk.fill(leave=blocks * 4096)
        run = posse.start("run", "--array", "1-3", "echo {} >> ran; echo {}")
        complaint = first_message(run)
        if "once there is room" in complaint:
            state_disk.make_room()
        out, _ = finish(run, None)
        if run.returncode == 0:
            assert numbers_in(out) == [1, 2, 3]
            assert executions(posse) == once_each(3)
        else:
            assert (run.returncode, executions(posse)) == (3, {}), complaint
            assert FULL in complaint
        for job in posse.rows("jobs"):
            posse("forget", job["job"])


def start_on_full_standard_output(posse, disk, size):
    disk.fill(leave=size * 5 // 2)
    script = f"echo {{}} >> ran; yes {{}} | head -c {size}"
    with open(disk.from_outside / "out", "wb") as out:
        run = posse.start("run", "-k", "--array", "1-8", script, stdout=out)
    assert f"standard output: {FULL}" in first_message(run)
    return run, script, b"".join(output_of(task, size) for task in range(1, 9))


@SIZES
def test_a_run_waits_for_room_under_its_standard_output(posse, other_disk, size):
    run, _, expected = start_on_full_standard_output(posse, other_disk, size)
    assert posse.status()["tasks"]["succeeded"] >= 3
    other_disk.make_room()
    finish(run, 0)
    assert (other_disk.from_outside / "out").read_bytes() == expected


@SIZES
def test_what_a_full_standard_output_did_not_take_is_shown_by_a_resume(posse, other_disk, size):
    run, script, expected = start_on_full_standard_output(posse, other_disk, size)
    run.send_signal(signal.SIGINT)
    finish(run, 130)
    written = (other_disk.from_outside / "out").read_bytes()
    rest = posse("run", "--resume", "-k", "--array", "1-8", script).stdout
    assert expected.startswith(written)
    assert expected.endswith(rest)
    assert len(written) + len(rest) >= len(expected)


def test_output_that_can_never_be_written_is_no_success_and_is_kept(posse):
    with open("/dev/full", "wb") as full:
        assert FULL in posse("run", "echo", "a", stdout=full, status=3).stderr.decode()
    assert posse("run", "--resume", "echo", "a").stdout == b"a\n"


@pytest.mark.parametrize("verb", ["log", "results", "tasks", "status"])
def test_a_report_that_cannot_be_written_is_no_success(posse, verb):
    posse("run", "echo", "a")
    with open("/dev/full", "wb") as full:
        assert FULL in posse(verb, 1, stdout=full, status=3).stderr.decode()


def test_a_limit_on_file_size_fails_the_task_whose_output_it_cuts(posse):
    job = ["-k", "-j", 1, "yes {} | head -c {}", ":::", 10, 3_000_000, 20]
    result = posse("run", *job, wrapper=ulimit("-f 1024"), status=1)
    assert b"File too large" in result.stderr
    assert tasks_in(posse, "succeeded") == {1, 3}
    assert posse("run", "--resume", *job).stdout == output_of(3_000_000, 3_000_000)


def test_a_limit_on_file_size_that_the_store_reaches_stops_the_job_cleanly(posse):
    job = ["--array", "1-300", "echo"]
    first = posse("run", "-j", 1, *job, wrapper=ulimit("-f 100"), status=3)
    assert b"--resume" in first.stderr
    assert set(numbers_in(first.stdout)) <= tasks_in(posse, "succeeded")
    second = posse("run", "--resume", *job)
    assert set(numbers_in(first.stdout + second.stdout)) == set(range(1, 301))


def test_a_task_still_dies_of_its_own_limit_on_file_size(posse):
    posse("run", "truncate", "-s", "2M", "big", wrapper=ulimit("-f 1024"), status=1)
    assert posse.rows("tasks", 1)[0]["exit_code"] == 128 + signal.SIGXFSZ
