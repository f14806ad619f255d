"""What is found out about a command before any task runs."""

import pytest
from everyday import refusal, write_script


@pytest.fixture(autouse=True)
def plain_shell(posse):
    posse.env.pop("BASH_ENV", None)
    folders = posse.env["PATH"].split(":")
    posse.env["PATH"] = ":".join(folder for folder in folders if folder.startswith("/"))


@pytest.mark.parametrize(
    "words",
    [
        ["mkdir -p out && nosuch {}"],
        ["cd /tmp && nosuch {}"],
        ["export A=1; nosuch {}"],
        ["sh", "-c", "nosuch {}"],
        ["env", "A=1", "nosuch"],
        ["timeout", "5", "nosuch"],
        ["nice", "nosuch"],
    ],
)
def test_a_missing_program_is_one_error(posse, words):
    assert "nosuch: program not found" in refusal(posse, "--", *words, ":::", "a", "b")


def test_a_program_that_a_relative_path_finds_after_cd_runs(posse):
    (posse.work / "sub").mkdir()
    write_script(posse, "sub/tool", "#!/bin/sh\n")
    posse("run", "--env", f"PATH={posse.env['PATH']}:.", "cd sub && tool {}", ":::", "a")


def test_a_function_from_a_start_up_file_runs(posse):
    write_script(posse, "start", "tool() { true; }\n")
    posse("run", "--env", "BASH_ENV=./start", "true; tool {}", ":::", "a")


def test_an_exported_function_needs_the_command_quoted(posse):
    env = {"BASH_FUNC_tool%%": "() { true; }"}
    assert "as one word" in refusal(posse, "tool", ":::", "a", env=env)
    posse("run", "tool {}", ":::", "a", env=env)


@pytest.mark.parametrize(
    "command",
    [
        "sh ~/f.sh {}",
        "sh $PWD/f.sh {}",
        'sh "$HOME"/f.sh {}',
        "${DIR}/f.sh {}",
        "mkdir -p o && cd o && sh ../f.sh {}",
        "mkdir -p {}; cd {}; ../f.sh",
    ],
)
def test_resume_notices_a_changed_script_behind_a_variable_or_cd(posse, command):
    posse.env |= {"HOME": str(posse.work), "DIR": str(posse.work)}
    write_script(posse, "f.sh", "#!/bin/sh\nexit 3\n")
    posse("run", command, ":::", "a", status=1)
    posse("run", "--resume", command, ":::", "a", status=1)
    write_script(posse, "f.sh", "#!/bin/sh\n")
    assert b"f.sh" in posse("run", "--resume", command, ":::", "a", status=2).stderr
