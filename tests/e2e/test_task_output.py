"""Output arrives whole, stays readable, and expires only once it has been delivered."""

import itertools
import os
import subprocess

import pytest
from everyday import HELD, disk_use_bytes, finish, held_pids, lines, touch
from harness import wait_for

MIB = 1 << 20
KEEP_4M = {"POSSE_KEEP_OUTPUT": "4M"}
NOISE = "head -c 1048576 /dev/urandom # {}"


def runs_of(data):
    return [(chr(byte), len(list(run))) for byte, run in itertools.groupby(data)]


@pytest.mark.parametrize("size", [1, 4096, 32767, 32768, 32769, 65537, 3_000_001])
def test_output_is_whole_on_both_streams_and_the_same_in_the_log(posse, size):
    data = {name: os.urandom(size) for name in "abcdABCD"}
    for name, content in data.items():
        (posse.work / name).write_bytes(content)
    words = ("cat {1} & cat {2} >&2; wait", ":::", *"abcd", ":::+", *"ABCD")
    result = posse("run", "-q", "-j4", *words)
    log = posse("log", 1)
    for names, shown, kept in (
        ("abcd", result.stdout, log.stdout),
        ("ABCD", result.stderr, log.stderr),
    ):
        pieces = [shown[at : at + size] for at in range(0, len(shown), size)]
        assert sorted(pieces) == sorted(data[name] for name in names)
        assert kept == b"".join(data[name] for name in names)


def test_tasks_that_write_in_turns_are_not_interleaved(posse):
    script = (
        "for turn in 1 2 3; do printf {1}; touch {1}$turn; "
        "until [ -e {2}$turn ]; do sleep 0.01; done; done"
    )
    result = posse("run", "-j2", script, ":::", "a", "b", ":::+", "b", "a")
    assert result.stdout in (b"aaabbb", b"bbbaaa")


def test_a_tasks_two_streams_stay_together_when_they_share_a_pipe(posse):
    script = "printf %40000s | tr ' ' {}; printf {} >&2"
    result = posse("run", "-q", "-j4", script, ":::", *"abcdef", stderr=subprocess.STDOUT)
    assert sorted(runs_of(result.stdout)) == [(letter, 40001) for letter in "abcdef"]


@pytest.mark.parametrize("mode", ["wb", "ab"])
def test_output_can_be_redirected_or_appended_to_a_file(posse, mode):
    (posse.work / "data").write_bytes(data := os.urandom(3 * MIB))
    with open(posse.work / "out", mode, buffering=0) as out:
        out.write(b"before")
        posse("run", "cat", ":::", "data", "data", stdout=out)
        out.write(b"after")
    assert (posse.work / "out").read_bytes() == b"before" + data + data + b"after"


def test_a_task_can_write_to_its_streams_by_name(posse):
    result = posse("run", "-q", "echo a; echo b > /dev/stdout; echo c; echo d > /dev/stderr")
    assert (result.stdout, result.stderr) == (b"a\nb\nc\n", b"d\n")


def test_output_comes_as_tasks_end(posse):
    run = posse.start("run", "-j2", HELD, ":::", "a", "b", bufsize=0)
    touch(posse, "go-b")
    assert run.stdout.readline() == b"done b\n"
    touch(posse, "go")
    assert finish(run)[0] == b"done a\n"


def test_k_holds_output_back_only_until_its_turn(posse):
    run = posse.start("run", "-k", "-j3", HELD, ":::", "a", "b", "c", bufsize=0)
    touch(posse, "go-b")
    posse.wait_for_tasks(succeeded=1)
    touch(posse, "go-a")
    assert [run.stdout.readline(), run.stdout.readline()] == [b"done a\n", b"done b\n"]
    touch(posse, "go")
    assert finish(run)[0] == b"done c\n"


def test_k_orders_thousands_of_tasks(posse):
    result = posse("run", "-k", "-j8", "--array", "1-2000", "echo")
    assert lines(result.stdout) == [str(n) for n in range(1, 2001)]


def test_tag_starts_every_line_of_long_output(posse):
    expected = [f"{last}\t{n}" for last in (200_000, 2) for n in range(1, last + 1)]
    assert lines(posse("run", "-k", "--tag", "seq", ":::", 200_000, 2).stdout) == expected
    assert lines(posse("log", "--tag", 1).stdout) == expected


def test_tag_adds_nothing_without_inputs(posse):
    assert posse("run", "--tag", "echo", "once").stdout == b"once\n"


def test_log_picks_a_task_and_an_attempt(posse):
    script = "echo {} $POSSE_ATTEMPT; echo oops >&2; false"
    posse("run", "--retries", 1, script, ":::", "a", "b", status=1)
    result = posse("log", "1.2")
    assert (result.stdout, result.stderr) == (b"b 2\n", b"oops\n")
    assert posse("log", "1.2", "--attempt", 1).stdout == b"b 1\n"
    assert b"attempt 3" in posse("log", "1.2", "--attempt", 3, status=2).stderr


def test_log_as_json_keeps_the_characters_of_long_output_whole(posse):
    (posse.work / "text").write_bytes((text := '\u20ac"\U0001f600\\\n' * 300_000).encode())
    posse("run", "cat text; printf '\\xff' >&2")
    (row,) = posse.rows("log", 1)
    assert row == {"task": 1, "attempt": 1, "stdout": text, "stderr": "\ufffd", "missing": None}


def test_log_during_a_run_has_the_finished_tasks(posse):
    touch(posse, "go-a")
    run = posse.start("run", "-j1", HELD, ":::", "a", "b", "c")
    posse.wait_for_tasks(succeeded=1, running=1)
    assert posse("log", 1).stdout == b"done a\n"
    assert b"running" in posse("log", "1.2").stderr
    assert b"waiting" in posse("log", "1.3").stderr
    touch(posse, "go")
    assert lines(finish(run)[0]) == ["done a", "done b", "done c"]


def missing(posse, job=1):
    return [row["missing"] for row in posse.rows("log", job)]


def test_delivered_output_expires_while_the_run_goes_on(posse):
    script = f"if [ {{}} = 21 ]; then {HELD}; else head -c {MIB} /dev/urandom; fi"
    with open(posse.work / "out", "wb") as out:
        run = posse.start("run", "-j1", "--array", "1-21", script, env=KEEP_4M, stdout=out)
    held_pids(posse, 21)
    wait_for(lambda: (posse.work / "out").stat().st_size == 20 * MIB, "the output")
    wait_for(lambda: disk_use_bytes(posse.state) < 7 * MIB, "the disk to be freed")
    touch(posse, "go")
    finish(run)
    result = posse("log", "1.1")
    assert result.stdout == b""
    assert b"task 1 has expired" in result.stderr
    assert posse("log", "1.21").stdout == b"done 21\n"


def test_expiry_never_reaches_output_on_its_way_to_the_reader(posse):
    (posse.work / "data").write_bytes(data := os.urandom(3 * MIB))
    result = posse("run", "--array", "1-8", "cat data # {}", env={"POSSE_KEEP_OUTPUT": "0"})
    assert result.stdout == data * 8
    assert missing(posse).count("expired") >= 7


def test_one_output_larger_than_the_bound_is_not_kept(posse):
    assert len(posse("run", "head", "-c", 12 * MIB, "/dev/zero", env=KEEP_4M).stdout) == 12 * MIB
    assert disk_use_bytes(posse.state) < 5 * MIB


def test_the_oldest_runs_lose_their_output_first(posse):
    shown = [posse("run", NOISE, ":::", "a", env=KEEP_4M).stdout for _ in range(10)]
    assert disk_use_bytes(posse.state) < 6 * MIB
    assert missing(posse, 1) == ["expired"]
    assert [posse("log", job).stdout for job in (9, 10)] == shown[8:]
    assert posse.status(1)["state"] == "succeeded"
    assert posse.rows("results", 1)[0]["output"] == "[expired]"


def test_small_outputs_expire_and_free_the_disk_too(posse):
    words = ("--array", "1-600", "printf", "%20000s")
    assert len(posse("run", *words, env={"POSSE_KEEP_OUTPUT": "1M"}).stdout) == 12_000_000
    assert disk_use_bytes(posse.state) < 3 * MIB


def test_the_notice_of_expiry_states_no_other_bound_than_the_one_set(posse):
    posse.env |= KEEP_4M
    posse("run", "--array", "1-6", NOISE)
    notice = posse("log", 1).stderr
    assert b"POSSE_KEEP_OUTPUT" in notice
    assert b"1 GiB" not in notice


def test_output_that_was_never_delivered_outlives_the_bound(posse):
    posse.env["POSSE_KEEP_OUTPUT"] = "1M"
    posse("run", "--json", "--array", "1-4", NOISE)
    posse("run", "--retries", 1, f"head -c {2 * MIB} /dev/zero; [ $POSSE_ATTEMPT = 2 ]")
    posse("run", "--array", "1-4", NOISE)
    assert len(posse("log", 1).stdout) == 4 * MIB
    assert missing(posse, 2) == ["expired"]
    assert posse("log", "2.1", "--attempt", 1).stdout == bytes(2 * MIB)
    posse("forget", 1, 2, 3)
    assert disk_use_bytes(posse.state) < MIB // 8


def test_the_summary_has_the_errors_of_a_task_whose_output_has_expired(posse):
    script = f"if [ {{}} = 1 ]; then echo the cause >&2; exit 1; fi; head -c {MIB} /dev/zero"
    result = posse("run", "-j1", "--array", "1-12", script, env=KEEP_4M, status=1)
    assert b"| the cause" in result.stderr
