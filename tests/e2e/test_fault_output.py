"""Huge output and slow or missing readers: bounded memory, back-pressure and a clean stop."""

import hashlib
import os
import signal
import subprocess

import pytest
from faults import (
    AT_GATE,
    MIB,
    PeakMemory,
    executions,
    finish,
    kill_leftovers,
    lines_of,
    numbers_in,
    once_each,
    open_gate,
    processes,
    wait_until_steady,
)
from harness import wait_for

MEMORY_BOUND = 50 * MIB


@pytest.fixture(autouse=True)
def tidy(posse):
    """These tests store much, and pytest keeps its folders for a while."""
    yield
    kill_leftovers(posse)
    for segment in posse.state.glob("runs/*/output.*"):
        segment.unlink()


def digest(stream):
    total = hashlib.sha1()
    while block := stream.read(MIB):
        total.update(block)
    return total.hexdigest()


def digest_of_script(script):
    with subprocess.Popen(["bash", "-c", script], stdout=subprocess.PIPE) as process:
        return digest(process.stdout)


def check_streams(posse, words, expected, **options):
    process = posse.start(*words, **options)
    with PeakMemory(process) as peak:
        assert digest(process.stdout) == expected
        finish(process, 0)
    assert 0 < peak.bytes < MEMORY_BOUND


@pytest.mark.release_only
@pytest.mark.parametrize("size", ["200M", pytest.param("4200M", marks=pytest.mark.slow)])
def test_huge_output_arrives_whole_in_bounded_memory(posse, size):
    # Rising numbers, so that a part out of place changes the hash.
    script = f"seq 1000000000 2000000000 | head -c {size}"
    expected = digest_of_script(script)
    keep = {"POSSE_KEEP_OUTPUT": "8G"}
    check_streams(posse, ["run", script], expected, env=keep)
    check_streams(posse, ["log", "1.1"], expected)


@pytest.mark.release_only
def test_one_endless_line_is_tagged_in_bounded_memory(posse):
    expected = digest_of_script(r"printf '100M\t'; head -c 100M /dev/zero")
    check_streams(posse, ["run", "--tag", "head", "-c", "{}", "/dev/zero", ":::", "100M"], expected)


@pytest.mark.release_only
def test_huge_error_output_makes_a_short_summary_in_bounded_memory(posse):
    run = posse.start("run", "--json", "head -c 100M /dev/zero >&2; exit 1")
    with PeakMemory(run) as peak:
        _, summary = finish(run, 1)
    assert len(summary) < 2000
    assert peak.bytes < MEMORY_BOUND


def test_large_outputs_of_many_slots_are_never_mixed(posse):
    script = "yes {} | head -n $((5000 * {})); yes e{} | head -n $((3000 * {})) >&2"
    result = posse("run", "-k", "-j", 24, "--array", "1-48", script)
    assert result.stdout == b"".join(b"%d\n" % n * (5000 * n) for n in range(1, 49))
    assert result.stderr.startswith(b"".join(b"e%d\n" % n * (3000 * n) for n in range(1, 49)))


def start_unread(posse, size, count, *options):
    script = f"echo {{}} >> ran; printf '%{size}s\\n' {{}}"
    run = posse.start("run", "-j", 2, *options, "--array", f"1-{count}", "sh", "-c", script)
    started = wait_until_steady(lambda: len(executions(posse)), "tasks to stop starting")
    return run, started


@pytest.mark.parametrize("options", [[], ["-k"]], ids=["unordered", "ordered"])
def test_tasks_stop_starting_while_the_reader_stalls_and_then_go_on(posse, options):
    run, started = start_unread(posse, 500_000, 300, *options)
    assert started < 200
    assert posse.status()["state"] == "running"
    assert sorted(int(line) for line in run.stdout) == list(range(1, 301))
    finish(run, 0)
    assert executions(posse) == once_each(300)


def test_ctrl_c_works_while_the_reader_stalls_and_a_resume_shows_the_rest(posse):
    run, _ = start_unread(posse, 10_000, 40, "-k")
    run.send_signal(signal.SIGINT)
    assert run.wait(15) == 130
    first, _ = finish(run, 130)
    whole = numbers_in(first[: first.rindex(b"\n")])
    rest = numbers_in(posse(*run.args[1:2], "--resume", *run.args[2:]).stdout)
    assert set(whole + rest) == set(range(1, 41))
    assert executions(posse) == once_each(40)


def test_cancel_works_while_the_reader_stalls(posse):
    run, started = start_unread(posse, 500_000, 300)
    posse("cancel", 1, timeout_s=15)
    assert posse.status()["state"] == "cancelled"
    assert len(finish(run, 1)[0].splitlines()) == posse.status()["tasks"]["succeeded"]
    assert len(executions(posse)) == started


def test_a_reader_that_has_had_enough_stops_the_run_cleanly(posse):
    script = "if [ {} = 1 ]; then setsid sleep 300; fi; seq 1000"
    run = posse.start("run", "-j", 2, "--array", "1-100000000", script)
    assert run.stdout.readline() == b"1\n"
    run.stdout.close()
    assert run.wait(30) == 141
    assert processes(posse) == []
    assert len(run.stderr.read().splitlines()) <= 3
    status = posse.status()
    assert (status["state"], status["tasks"]["failed"]) == ("interrupted", 0)


def test_a_reader_of_both_streams_may_leave_too(posse):
    run = posse.start("run", "--array", "1-100000000", "echo {} >&2", stderr=subprocess.STDOUT)
    run.stdout.readline()
    run.stdout.close()
    assert run.wait(30) == 141
    assert processes(posse) == []


@pytest.mark.parametrize("verb", ["log", "tasks", "results"])
def test_a_report_stops_quietly_when_its_reader_is_gone(posse, verb):
    posse("run", "echo", "a")
    reader, writer = os.pipe()
    os.close(reader)
    result = posse(verb, 1, stdout=writer, status=None)
    os.close(writer)
    assert result.returncode in (141, -signal.SIGPIPE)
    assert result.stderr == b""


def test_a_stalled_report_blocks_neither_status_nor_a_retry(posse):
    posse("run", "head", "-c", "1M", "/dev/zero")
    log = posse.start("log", 1)
    assert log.stdout.read(1) == b"\0"
    assert posse.status(timeout_s=8)["state"] == "succeeded"
    posse("retry", 1, timeout_s=8)


def test_a_standard_output_that_does_not_block_loses_nothing(posse):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    run = posse.start("run", "head", "-c", "5M", "/dev/zero", stdout=writer)
    os.close(writer)
    posse.wait_for_tasks(succeeded=1)
    with open(reader, "rb") as pipe:
        assert pipe.read() == bytes(5 * MIB)
    finish(run, 0)


@pytest.mark.release_only
@pytest.mark.parametrize(("size", "count"), [(30_000, 3000), (MIB, 100)], ids=["small", "large"])
def test_keeping_order_behind_one_slow_task_takes_bounded_memory(posse, size, count):
    script = f"[ {{}} != 1 ] || {AT_GATE}; printf '%{size}s\\n' {{}}"
    run = posse.start("run", "-k", "-j", 3, "--array", f"1-{count}", "sh", "-c", script)
    with PeakMemory(run) as peak:
        posse.wait_for_tasks(succeeded=count - 1)
        open_gate(posse)
        assert [int(line) for line in run.stdout] == list(range(1, count + 1))
        finish(run, 0)
    assert peak.bytes < MEMORY_BOUND


@pytest.mark.release_only
def test_an_endless_input_is_read_only_so_far_ahead(posse):
    with subprocess.Popen(["yes", "x" * 1000], stdout=subprocess.PIPE) as yes:
        run = posse.start("run", "-j", 1, f"echo >> ran; {AT_GATE} # {{}}", stdin=yes.stdout)
        with PeakMemory(run) as peak:
            wait_for(lambda: lines_of(posse.work / "ran"), "the first task")
            read = wait_until_steady(lambda: posse.status()["tasks"]["total"], "reading to pause")
        assert read * 1000 < 300 * MIB
        assert peak.bytes < MEMORY_BOUND
        run.send_signal(signal.SIGINT)
        finish(run, 130)
    posse("forget", 1)


def test_a_task_that_prints_for_ever_can_be_timed_out(posse):
    posse("run", "--json", "--timeout", "100ms", "yes", status=1, timeout_s=20)
    assert posse.rows("tasks", 1)[0]["reason"].startswith("timeout")
