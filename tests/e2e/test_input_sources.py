"""Where inputs come from, and how they reach the command."""

import json
import os
import pty
import subprocess

import pytest
from everyday import counts, finish, lines, refusal
from harness import wait_for

SHOW = ("printf", "<%s>")


def echoed(posse, *words, **options):
    return lines(posse("run", "-k", *words, **options).stdout)


def test_a_list_gives_a_task_for_each_value(posse):
    assert echoed(posse, "echo", "x{}y", ":::", "a", "b c", "") == ["xay", "xb cy", "xy"]


def test_the_input_is_appended_when_no_placeholder_is_present(posse):
    assert posse("run", *SHOW, "first", ":::", "a b", ":::", "c").stdout == b"<first><a b><c>"


def test_files_are_compressed_in_place(posse):
    for name in ("a.fastq", "b 1.fastq"):
        (posse.work / name).write_text("ACGT\n" * 100)
    posse("run", "--", "gzip", "-9", "{}", ":::", "a.fastq", "b 1.fastq")
    assert sorted(os.listdir(posse.work)) == ["a.fastq.gz", "b 1.fastq.gz"]


@pytest.mark.parametrize(
    "content",
    [b"a\nb c\n", b"a\nb c", b"a\r\nb c\r\n", b"\xef\xbb\xbfa\nb c\n", "a\nb c\n".encode("utf-16")],
    ids=["plain", "no last newline", "crlf", "bom", "utf-16"],
)
def test_a_file_or_a_pipe_gives_a_task_for_each_line(posse, content):
    (posse.work / "list").write_bytes(content)
    assert echoed(posse, "echo", "[{}]", "::::", "list") == ["[a]", "[b c]"]
    assert echoed(posse, "echo", "[{}]", stdin=content) == ["[a]", "[b c]"]


def test_a_file_can_be_redirected_to_standard_input(posse):
    (posse.work / "list").write_text("a\nb\n")
    with open(posse.work / "list") as file:
        assert echoed(posse, "echo", stdin=file) == ["a", "b"]


def test_standard_input_can_be_one_source_among_several(posse):
    out = echoed(posse, "echo", ":::", "a", "b", "::::", "-", stdin=b"1\n2\n")
    assert out == ["a 1", "a 2", "b 1", "b 2"]


def test_standard_input_is_left_unread_when_a_source_is_named(posse):
    # As inside `while read line; do posse run ... ::: a; done`.
    (posse.work / "list").write_text("not for posse\n")
    with open(posse.work / "list") as file:
        assert echoed(posse, "echo", ":::", "a", stdin=file) == ["a"]
        assert os.lseek(file.fileno(), 0, os.SEEK_CUR) == 0


def test_a_blank_line_is_an_empty_input_and_is_pointed_out(posse):
    result = posse("run", "-k", *SHOW, stdin=b"a\n\nb\n")
    assert result.stdout == b"<a><><b>"
    assert b"line 2" in result.stderr


@pytest.mark.parametrize("order", [(), ("-k",)])
def test_a_task_runs_and_is_shown_before_the_pipe_ends(posse, order):
    run = posse.start("run", *order, "echo", "got", stdin=subprocess.PIPE, bufsize=0)
    for word in (b"first\n", b"second\n"):
        run.stdin.write(word)
        assert run.stdout.readline() == b"got " + word
    assert posse.status()["state"] == "running"
    finish(run)
    assert counts(posse) == {"succeeded": 2}


def test_half_a_line_waits_for_its_other_half(posse):
    run = posse.start("run", "-k", "echo", stdin=subprocess.PIPE, bufsize=0)
    run.stdin.write(b"one\ntw")
    assert run.stdout.readline() == b"one\n"
    run.stdin.write(b"o\n")
    assert finish(run)[0] == b"two\n"


def test_a_table_streams_from_a_pipe(posse):
    run = posse.start("run", "--table", "-", "touch", "{name}", stdin=subprocess.PIPE, bufsize=0)
    run.stdin.write(b"name,k\nfirst,1\n")
    wait_for((posse.work / "first").exists, "the first row's task")
    finish(run)


def test_a_bad_line_in_a_pipe_is_reported_after_the_good_ones(posse):
    result = posse("run", "-k", "echo", stdin=b"a\nb\nc\0d\ne\n", status=2)
    assert result.stdout == b"a\nb\n"
    assert b"line 3" in result.stderr
    assert b"-0" in result.stderr


def test_with_no_source_the_command_runs_once(posse):
    assert echoed(posse, "echo", "once", "{#}") == ["once 1"]
    assert [task["inputs"] for task in posse.rows("tasks", 1)] == [[]]


def test_a_terminal_is_not_a_source(posse):
    master, terminal = pty.openpty()
    with open(master), open(terminal) as keyboard:
        assert echoed(posse, "echo", "once", stdin=keyboard) == ["once"]


def test_an_input_placeholder_needs_a_source(posse):
    assert "{} stands for an input" in refusal(posse, "echo", "{}")


@pytest.mark.parametrize("source", [(), (":::",), (":::", "a", ":::")])
def test_an_empty_source_runs_nothing_and_says_so(posse, source):
    result = posse("run", "touch", "made", *source, stdin=b"")
    assert b"nothing to run" in result.stderr
    assert os.listdir(posse.work) == []


def test_an_empty_pipe_still_gives_a_status_to_json(posse):
    status = json.loads(posse("run", "--json", "echo", stdin=b"").stdout)
    assert status["tasks"]["total"] == 0


@pytest.mark.parametrize(
    ("array", "numbers"),
    [
        ("7", "7"),
        ("0-3", "0 1 2 3"),
        ("1-20:5", "1 6 11 16"),
        ("1,3,10-14:2", "1 3 10 12 14"),
        ("008-011", "008 009 010 011"),
        ("9223372036854775806-9223372036854775807", "9223372036854775806 9223372036854775807"),
    ],
)
def test_an_array_gives_a_task_for_each_number(posse, array, numbers):
    assert echoed(posse, "--array", array, "echo") == numbers.split()


def test_tasks_are_numbered_from_one_whatever_the_array(posse):
    assert echoed(posse, "--array=10-11", "echo", "{#}:{}") == ["1:10", "2:11"]


def test_an_array_combines_with_other_sources(posse):
    assert echoed(posse, "--array", "1-2", "echo", ":::", "a", "b") == ["1 a", "1 b", "2 a", "2 b"]
    assert echoed(posse, "--array", "1-2", "echo", ":::+", "a", "b") == ["1 a", "2 b"]


@pytest.mark.parametrize(
    "content",
    [
        b"sample,k\nliver 1,007\nh\xc3\xa9art,0.10\n",
        b"\xef\xbb\xbfsample,k\r\nliver 1,007\r\nh\xc3\xa9art,0.10\r\n",
        b"sample;k\r\nliver 1;007\r\nh\xc3\xa9art;0.10\r\n",
        b"sep=;\r\nsample;k\r\nliver 1;007\r\nh\xc3\xa9art;0.10",
        b"sample,k\rliver 1,007\rh\xc3\xa9art,0.10",
        "sample\tk\r\nliver 1\t007\r\nh\u00e9art\t0.10\r\n".encode("utf-16"),
        b"sample,k,,\nliver 1,007,,\n,,,\nh\xc3\xa9art,0.10,,\n,,,\n",
        b'"","sample","k"\n"1","liver 1","007"\n"2","h\xc3\xa9art",0.10\n',
        b"Sample, K\nliver 1, 007\nh\xc3\xa9art, 0.10\n",
        b"My sweep,\n,\nsample,k\nliver 1,007\nh\xc3\xa9art,0.10\n",
    ],
    ids=["plain", "excel", "semicolons", "sep", "mac", "utf-16", "padded", "r", "typed", "title"],
)
def test_a_table_is_read_as_spreadsheets_save_it(posse, content):
    (posse.work / "t.csv").write_bytes(content)
    out = echoed(posse, "--table", "t.csv", "echo", "{k}|{sample}")
    assert out == ["007|liver 1", "0.10|h\u00e9art"]


def test_a_quoted_cell_keeps_its_commas_quotes_and_line_breaks(posse):
    (posse.work / "t.csv").write_text('note,n\n"a, ""b""\nc",1\n')
    assert posse("run", "--table", "t.csv", *SHOW).stdout == b'<a, "b"\nc><1>'


def test_columns_go_by_name_or_number_and_take_modifiers(posse):
    (posse.work / "t.tsv").write_text("read file\tk\ndata/a.fq\t21\n")
    words = ("{read file/.}", "{1//}", "{-1}", "{3}")
    out = echoed(posse, "--table", "t.tsv", "echo", *words, ":::", "x", "y")
    assert out == ["a data x x", "a data y y"]


def test_slot_numbers_stay_within_the_slots_and_are_never_shared(posse):
    script = "mkdir slot-{%} && echo {%} && rmdir slot-{%}"
    assert set(echoed(posse, "-j3", "--array", "1-30", script)) <= {"1", "2", "3"}


def test_other_languages_braces_are_left_alone(posse):
    script = "x=5; echo ${x} {} | awk '{print $2, $1}'"
    assert echoed(posse, script, ":::", "a") == ["a 5"]
    assert echoed(posse, "echo", "{print}", "{{}}", "{}", ":::", "a") == ["{print} {} a"]


def test_inputs_can_be_the_programs(posse):
    posse("run", "{}", ":::", "true", "no-such-program", status=1)
    tasks = posse.rows("tasks", 1)
    assert [task["exit_code"] for task in tasks] == [0, 127]
    assert "no-such-program" in tasks[1]["reason"]


def test_a_table_whose_columns_are_not_named_says_which_row_is_its_header(posse):
    (posse.work / "bare.csv").write_text("S1,a.fq\nS2,b.fq\n")
    assert b"not run as a task: S1 a.fq" in posse("run", "--table", "bare.csv", "echo").stderr
    assert b"header" not in posse("run", "--table", "bare.csv", "echo", "{s1}").stderr
