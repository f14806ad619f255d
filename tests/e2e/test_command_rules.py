"""How a command is read, and what is turned down before anything runs."""

import os

import pytest
from everyday import lines, refusal, write_script


def test_several_words_run_without_a_shell(posse):
    result = posse("run", "echo", "$HOME", "*", ">", "file", "|", "wc", "{}", ":::", "a")
    assert result.stdout == b"$HOME * > file | wc a\n"
    assert os.listdir(posse.work) == []


def test_one_word_with_shell_syntax_runs_in_bash(posse):
    posse("run", "[[ -n $BASH_VERSION ]] && echo {} | tr a-z A-Z > {.}.up", ":::", "a b.txt")
    assert (posse.work / "a b.up").read_text() == "A B.TXT\n"


def test_options_after_the_program_are_the_programs(posse):
    result = posse("run", "printf", "%s,", "-k", "--json", "--help", "--", ":::", "-j")
    assert result.stdout == b"-k,--json,--help,--,-j,"


@pytest.mark.parametrize(
    "command",
    [["printf %s {}"], ['printf %s "{}"'], ["printf %s '{}'"], ["sh", "-c", "printf %s {}"]],
)
def test_an_input_stays_data_in_any_quoting(posse, command):
    value = 'it\'s "$(touch made)" `touch made`; *'
    assert posse("run", *command, ":::", value).stdout == value.encode()
    assert os.listdir(posse.work) == []


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("(exit 3) | cat", 3),
        ("yes | head -1", 0),
        ("yes | cat | head -1 && echo fine", 0),
        ("yes | head -1 | (cat; exit 4)", 4),
        ("false | cat; echo done", 0),
        ("set -e; yes | head -1; false | cat; echo not reached", 1),
    ],
)
def test_a_pipeline_fails_with_any_stage_but_not_by_a_closed_pipe(posse, script, code):
    posse("run", script, status=1 if code else 0)
    assert posse.rows("tasks", 1)[0]["exit_code"] == code


def test_shell_names_the_program_that_runs_one_word(posse):
    result = posse("run", "--shell", "dash", 'echo "${BASH_VERSION-none}" {}', ":::", "a  b")
    assert result.stdout == b"none a  b\n"


def test_a_script_with_no_first_line_runs_in_sh(posse):
    write_script(posse, "plain", 'echo "got $1"\n')
    assert posse("run", "./plain", ":::", "a").stdout == b"got a\n"


def test_the_program_is_sought_in_the_path_that_env_sets(posse):
    write_script(posse, "mine", "#!/bin/sh\necho mine\n")
    assert posse("run", "--env", f"PATH={posse.work}", "mine").stdout == b"mine\n"


@pytest.mark.parametrize(
    "command", [["no-such-program"], ["./no-such-program"], ["no-such-program {} | wc -l > out"]]
)
def test_a_missing_program_is_one_error(posse, command):
    assert "no-such-program" in refusal(posse, "--array", "1-1000000", *command)


def test_a_program_in_this_folder_needs_its_dot_and_slash(posse):
    write_script(posse, "sim", "#!/bin/sh\n")
    assert "write ./sim" in refusal(posse, "sim", ":::", "a")


def test_a_script_that_is_not_executable_is_one_error(posse):
    write_script(posse, "sim", "#!/bin/sh\n").chmod(0o644)
    assert "chmod +x" in refusal(posse, "./sim", ":::", "a")


@pytest.mark.parametrize("line", ["#!/no/such-language", "#!/usr/bin/env such-language"])
def test_a_missing_interpreter_is_one_error(posse, line):
    write_script(posse, "sim", line + "\n")
    assert "such-language" in refusal(posse, "./sim", ":::", "a")


@pytest.mark.parametrize("line", ["#!/bin/sh", "#!/usr/bin/env bash", "#!/bin/bash -e"])
def test_a_script_with_windows_line_endings_is_one_error(posse, line):
    write_script(posse, "sim", line + "\r\necho hello\r\n")
    assert "Windows line endings" in refusal(posse, "./sim", ":::", "a")


@pytest.mark.parametrize("command", [["echo", "{smaple}"], ["echo {smaple/.} > out"]])
def test_an_unknown_column_is_one_error_that_lists_the_columns(posse, command):
    (posse.work / "t.csv").write_text("sample,depth\na,1\n")
    message = refusal(posse, "--table", "t.csv", *command)
    assert all(name in message for name in ("smaple", "sample", "depth"))


@pytest.mark.parametrize(
    ("content", "clue"),
    [
        (b"a,a\n1,2\n", "a"),
        (b"a,b\n" + b"1,2\n" * 5000 + b"1,2,3\n", "5002"),
        (b'a,b\n1,2\n"3,4\n', "quote"),
        (b"PK\x03\x04\x14\x00\x06\x00", "CSV"),
    ],
    ids=["same name", "long row", "open quote", "workbook"],
)
def test_a_bad_table_is_one_error_before_its_good_rows_run(posse, content, clue):
    (posse.work / "t.csv").write_bytes(content)
    message = refusal(posse, "--table", "t.csv", "echo")
    assert "t.csv" in message
    assert clue in message


@pytest.mark.parametrize("array", ["5-1", "1-", "-3", "1-9:0", "1..9", "a-z", "1.5", "1,,2", ""])
def test_a_bad_range_is_one_error(posse, array):
    assert "--array" in refusal(posse, "--array", array, "echo")


@pytest.mark.parametrize(
    ("words", "clue"),
    [
        (["echo", ":::", "a", "b", ":::+", "1"], "same length"),
        (["echo", ":::+", "a"], "source before"),
        (["echo", "::::"], "needs a file"),
        (["echo", "::::", "absent"], "absent"),
        (["echo", "::::", "."], "folder"),
        (["--table", "absent.csv", "echo"], "absent.csv"),
        (["echo", "{3}", ":::", "a"], "{3}"),
        (["echo", "{= s/a/b/ =}", ":::", "a"], "Perl"),
        (["echo 'open {}", ":::", "a"], "line 1"),
        (["eval echo {}", ":::", "a"], "eval"),
        (["echo $(( {} + 1 ))", ":::", "1", "x"], "integer"),
        ([":::", "a"], "no command"),
        (["--shell", "no-such-shell", "echo hi"], "no-such-shell"),
        (["--no-such-option", "echo"], "--no-such-option"),
    ],
)
def test_a_bad_command_line_is_one_error(posse, words, clue):
    assert clue in refusal(posse, *words)


def test_a_linked_pipe_of_another_length_runs_nothing(posse):
    assert "same length" in refusal(posse, "echo", "::::", "-", ":::+", "a", stdin=b"1\n2\n")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--jobs", "0"),
        ("--jobs", "two"),
        ("--retries", "-1"),
        ("--timeout", "soon"),
        ("--max-fails", "1.5"),
        ("--mem", "512"),
        ("--mem", "1000T"),
        ("--env", "NO_SUCH_VARIABLE"),
        ("--env", "=x"),
    ],
)
def test_a_bad_option_value_is_one_error_that_names_the_option(posse, option, value):
    assert option in refusal(posse, option, value, "echo", ":::", "a")


def test_a_bad_bound_on_kept_output_is_one_error(posse):
    assert "POSSE_KEEP_OUTPUT" in refusal(posse, "true", env={"POSSE_KEEP_OUTPUT": "lots"})


def test_help_goes_to_standard_output_and_names_every_verb(posse):
    listed = {line.split()[0] for line in lines(posse("--help").stdout) if line.strip()}
    for verb in ("run", "jobs", "status", "tasks", "log", "results", "cancel", "retry", "forget"):
        assert verb in listed
        assert b"--json" in posse(verb, "--help").stdout
    assert not posse.state.exists()


def test_an_unknown_verb_or_none_is_bad_usage(posse):
    assert b"'gzip' is not a verb" in posse("gzip", "{}", status=2).stderr
    assert b"Usage" in posse(status=2).stderr
