"""--resume runs each input that has not succeeded, and no other."""

import random

import pytest
from everyday import (
    HELD,
    NOTED,
    counts,
    finish,
    held_pids,
    lines,
    refusal,
    remove,
    take_ran,
    touch,
    write_script,
)


def fail_once(posse, *words, bad, **options):
    """Makes a run in which the inputs `bad` fail, and mends the cause."""
    marks = [f"bad-{value}" for value in bad]
    touch(posse, *marks)
    posse("run", *words, status=1, **options)
    remove(posse, *marks)
    take_ran(posse)


@pytest.mark.parametrize(
    ("given", "run", "skipped"),
    [
        ("abcde", "bd", 3),
        ("edcba", "db", 3),
        ("cdaeb", "db", 3),
        ("abcdefg", "bdfg", 3),
        ("xabycde", "xbyd", 3),
        ("ab", "b", 1),
        ("ca", "", 2),
        ("aabb", "abb", 1),
    ],
    ids=["same", "reversed", "shuffled", "longer", "mixed", "fewer", "done", "repeated"],
)
def test_inputs_are_matched_by_value_and_shown_in_their_new_order(posse, given, run, skipped):
    fail_once(posse, NOTED, ":::", *"abcde", bad="bd")
    result = posse("run", "--resume", "-k", NOTED, ":::", *given, status=None)
    assert take_ran(posse) == sorted(run)
    assert lines(result.stdout) == [f"ok {value}" for value in run]
    assert f"skipped {skipped} " in result.stderr.decode()
    assert result.returncode == 0, result.stderr
    assert len(posse.rows("jobs")) == 1


def test_inputs_left_out_of_one_resume_are_run_by_the_next(posse):
    fail_once(posse, NOTED, ":::", *"abc", bad="bc")
    posse("run", "--resume", NOTED, ":::", "b", status=None)
    assert posse.status()["state"] != "succeeded"
    posse("run", "--resume", NOTED, ":::", *"abc")
    assert take_ran(posse) == ["b", "c"]
    assert counts(posse) == {"succeeded": 3}


def test_a_failure_left_out_of_a_resume_keeps_its_record(posse):
    fail_once(posse, NOTED, ":::", *"abc", bad="bc")
    posse("run", "--resume", NOTED, ":::", "b", status=None)
    left_out = posse.rows("tasks", "1.3")[0]
    assert (left_out["state"], left_out["exit_code"]) == ("failed", 1)


def test_each_copy_of_a_repeated_input_counts_alone(posse):
    script = "echo {} >> ran; mkdir once-{} || [ -e mended ]"
    posse("run", "-j1", script, ":::", *"aaba", status=1)
    take_ran(posse)
    touch(posse, "mended")
    posse("run", "--resume", script, ":::", *"baaa")
    assert take_ran(posse) == ["a", "a"]


def test_combinations_are_matched_when_a_source_grows(posse):
    posse("run", "echo", ":::", "a", "b", ":::", "1")
    result = posse("run", "--resume", "-k", "echo", ":::", "a", "b", ":::", "1", "2")
    assert lines(result.stdout) == ["a 2", "b 2"]


@pytest.mark.parametrize(
    ("array", "run"),
    [("1-8", "3 7 8"), ("3-7", "3 7"), ("0-6", "0 3"), ("1-9:2", "3 7 9"), ("3", "3")],
)
def test_an_array_can_be_extended_shifted_or_thinned(posse, array, run):
    fail_once(posse, "--array", "1-6", NOTED, bad=[3])
    posse("run", "--resume", "--array", array, NOTED)
    assert take_ran(posse) == run.split()


def test_the_numbers_of_a_long_array_are_matched_in_any_order(posse):
    posse("run", "-j1", "--max-fails", 1, "--array", "1-5000", "test", 4, "-ne", status=1)
    result = posse("run", "--resume", "test", 4, "-ne", ":::", 5000, 2, 5001, 1)
    assert b"skipped 2 " in result.stderr
    assert posse.status()["tasks"]["total"] == 5001
    assert [posse.rows("tasks", f"1.{n}")[0]["state"] for n in (5000, 5001)] == ["succeeded"] * 2


def test_a_shuffled_pipe_resumes_a_pipe(posse):
    values = [f"v{n}" for n in range(300)]
    bad = values[::17]
    fail_once(posse, NOTED, stdin="\n".join(values).encode(), bad=bad)
    random.Random(1).shuffle(values)
    result = posse("run", "--resume", "-k", NOTED, stdin="\n".join(values).encode())
    assert lines(result.stdout) == [f"ok {value}" for value in values if value in bad]


def test_with_no_source_the_stored_inputs_are_used(posse):
    fail_once(posse, NOTED, stdin=b"a\nb\n", bad="b")
    posse("run", "--resume", NOTED)
    assert take_ran(posse) == ["b"]


def test_only_the_edited_row_of_a_table_runs_again(posse):
    table = posse.work / "t.csv"
    table.write_text("name,k\na,1\nb,2\n")
    posse("run", "--table", "t.csv", "echo", "{name}={k}")
    table.write_text("name,k\nb,3\na,1\n")
    assert posse("run", "--resume", "--table", "t.csv", "echo", "{name}={k}").stdout == b"b=3\n"


def test_a_table_with_other_columns_is_refused(posse):
    posse("run", "--table", "-", "echo", stdin=b"name,k\na,1\n")
    result = posse("run", "--resume", "--table", "-", "echo", stdin=b"name,n\na,1\n", status=2)
    assert b"columns" in result.stderr


def test_a_run_that_succeeded_leaves_nothing_to_do(posse):
    posse("run", NOTED, ":::", "a")
    take_ran(posse)
    assert posse("run", "--resume", NOTED, ":::", "a").stdout == b""
    assert take_ran(posse) == []


def test_a_command_with_no_inputs_runs_again_only_if_it_failed(posse):
    script = "echo x >> ran; [ $POSSE_ATTEMPT = 2 ]"
    posse("run", script, status=1)
    posse("run", "--resume", script)
    posse("run", "--resume", script)
    assert take_ran(posse) == ["x", "x"]


def test_the_last_run_of_that_command_is_the_one_resumed(posse):
    fail_once(posse, NOTED, ":::", "a", "b", bad="a")
    fail_once(posse, NOTED, ":::", "a", "b", bad="b")
    posse("run", "true")
    assert b"job 2" in posse("run", "--resume", NOTED, ":::", "a", "b").stderr
    assert take_ran(posse) == ["b"]


def test_there_must_be_a_run_to_resume(posse):
    assert "nothing to resume" in refusal(posse, "--resume", "echo", ":::", "a")


def test_another_folder_or_command_is_another_run(posse, tmp_path):
    posse("run", "false", ":::", "a", status=1)
    for words, folder in ((["false"], tmp_path), (["false", "-v"], posse.work)):
        result = posse("run", "--resume", *words, ":::", "a", cwd=folder, status=2)
        assert b"nothing to resume" in result.stderr


def test_a_link_to_the_folder_is_the_same_folder(posse, tmp_path):
    fail_once(posse, NOTED, ":::", "a", bad="a")
    (link := tmp_path / "link").symlink_to(posse.work)
    posse("run", "--resume", NOTED, ":::", "a", cwd=link, env={"PWD": str(link)})


@pytest.mark.parametrize(
    "command",
    [["./sim"], ["sh", "sim"], ["nice", "./sim"], ["./sim {} | cat"], ["sh", "-c", "./sim {}"]],
)
def test_a_changed_script_needs_force(posse, command):
    write_script(posse, "sim", '#!/bin/sh\n[ "$1" = a ]\n')
    posse("run", *command, ":::", "a", "b", status=1)
    write_script(posse, "sim", '#!/bin/sh\necho "new $1"\n')
    message = posse("run", "--resume", *command, ":::", "a", "b", status=2).stderr
    assert b"sim has changed" in message
    assert b"--force" in message
    assert counts(posse) == {"succeeded": 1, "failed": 1}
    assert posse("run", "--resume", "--force", *command, ":::", "a", "b").stdout == b"new b\n"
    assert posse("run", "--resume", *command, ":::", "c").stdout == b"new c\n"


def test_a_script_saved_unchanged_and_changed_data_need_no_force(posse):
    for data, words, status in (("old", (), 1), ("new", ("--resume",), 0)):
        write_script(posse, "sim", '#!/bin/sh\ngrep "$2" "$1"\n')
        (posse.work / "data.txt").write_text(data)
        posse("run", *words, "./sim", "data.txt", ":::", "new", status=status)


def test_a_dry_resume_lists_what_is_left_and_changes_nothing(posse):
    posse("run", "test", "a", "=", ":::", "a", "b", status=1)
    before = posse.rows("tasks", 1)
    result = posse("run", "--resume", "--dry-run", "test", "a", "=", ":::", "c", "b", "a")
    assert [line.split()[-1] for line in lines(result.stdout)] == ["c", "b"]
    assert posse.rows("tasks", 1) == before


def test_a_resume_takes_its_own_options_and_environment(posse):
    script = "echo $WORD; [ $POSSE_ATTEMPT = 3 ] # {}"
    posse("run", script, ":::", "a", env={"WORD": "old"}, status=1)
    options = ("--resume", "--retries", 1, "--tag")
    assert posse("run", *options, script, ":::", "a", env={"WORD": "new"}).stdout == b"a\tnew\n"


def test_a_resume_goes_on_after_max_fails(posse):
    fail_once(posse, "-j1", "--max-fails", 1, NOTED, ":::", *"abcd", bad="b")
    posse("run", "--resume", "--max-fails", 1, NOTED, ":::", *"abcd")
    assert take_ran(posse) == ["b", "c", "d"]


def test_a_run_that_is_still_going_is_not_resumed(posse):
    run = posse.start("run", HELD, ":::", "a")
    held_pids(posse, "a")
    assert b"still running" in posse("run", "--resume", HELD, ":::", "a", status=2).stderr
    touch(posse, "go")
    assert finish(run)[0] == b"done a\n"
