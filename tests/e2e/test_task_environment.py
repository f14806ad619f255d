"""What a task finds when it starts, and where Posse keeps what it knows."""

import os
import signal
import socket
import stat

import pytest
from everyday import HELD, files_under, finish, held_pids, lines, touch

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def environment(posse, *options, **settings):
    out = posse("run", *options, "env", "-0", **settings).stdout
    return dict(os.fsdecode(entry).split("=", 1) for entry in out.split(b"\0")[:-1])


def test_a_task_knows_its_job_number_attempt_node_and_cpus(posse):
    posse("run", "true")
    script = "echo $POSSE_JOB $POSSE_TASK $POSSE_ATTEMPT $POSSE_CPUS $POSSE_NODE # {}"
    out = lines(posse("run", "-k", script, ":::", "a", "b").stdout)
    node = posse.rows("tasks", 2)[0]["node"]
    assert out == [f"2 1 1 1 {node}", f"2 2 1 1 {node}"]
    assert socket.gethostname().startswith(node)


def test_a_task_gets_the_submitters_variables_less_those_of_the_login(posse):
    found = environment(posse, env={"MINE": "a=b\nc", "EMPTY": "", "SSH_AUTH_SOCK": "absent"})
    assert (found["MINE"], found["EMPTY"]) == ("a=b\nc", "")
    assert "SSH_AUTH_SOCK" not in found


def test_env_sets_replaces_and_passes_on_variables(posse):
    options = ("--env", "NEW=a=b c", "--env", "OLD=", "--env", "SSH_AUTH_SOCK")
    found = environment(posse, *options, env={"OLD": "x", "SSH_AUTH_SOCK": "absent"})
    assert (found["NEW"], found["OLD"], found["SSH_AUTH_SOCK"]) == ("a=b c", "", "absent")


def test_an_exported_bash_function_can_be_the_command(posse):
    exported = {"BASH_FUNC_greet%%": '() { echo "hello $1"; }'}
    assert posse("run", "greet {}", ":::", "a", env=exported).stdout == b"hello a\n"


def test_thread_counts_default_to_the_tasks_cpus(posse):
    for name in THREAD_VARIABLES:
        posse.env.pop(name, None)
    found = environment(posse)
    assert [found[name] for name in THREAD_VARIABLES] == ["1", "1", "1"]
    found = environment(posse, env={"OMP_NUM_THREADS": "4"})
    assert [found.get(name, "4") for name in THREAD_VARIABLES] == ["4", "4", "4"]


def test_a_task_runs_in_the_submitters_folder_with_their_umask(posse):
    folder = posse.work / "my data"
    folder.mkdir()
    result = posse("run", "pwd -P; umask", cwd=folder, umask=0o027)
    assert lines(result.stdout) == [str(folder.resolve()), "0027"]


def test_a_task_cannot_read_the_inputs_of_the_others(posse):
    assert posse("run", "-j1", "wc -c # {}", stdin=b"a\nb\nc\n").stdout == b"0\n0\n0\n"


def test_a_task_inherits_only_its_three_streams(posse):
    with open(posse.work / "held", "w") as held:
        words = ("run", "-j3", "--array", "1-6", "sh", "-c", "ls /proc/$$/fd; : {}")
        result = posse(*words, pass_fds=[held.fileno()])
    assert lines(result.stdout) == ["0", "1", "2"] * 6


def test_a_task_starts_with_no_signal_blocked_or_ignored(posse):
    def like_a_careless_parent():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGCHLD])
        for name in ("SIGINT", "SIGQUIT", "SIGPIPE", "SIGTERM", "SIGCHLD"):
            signal.signal(signal.Signals[name], signal.SIG_IGN)

    for before in (None, like_a_careless_parent):
        result = posse("run", "grep", "^Sig[BI]", "/proc/self/status", preexec_fn=before)
        masks = [int(line.split()[1], 16) for line in lines(result.stdout)]
        # Signals from 32 up belong to the C library, and the first, SIGHUP, to nohup.
        assert [mask & 0x7FFFFFFE for mask in masks] == [0, 0]


def test_a_task_keeps_the_submitters_limits_and_priority(posse):
    limited = ("sh", "-c", 'ulimit -Sn 512; exec nice -n 3 "$@"', "sh")
    result = posse("run", "ulimit -Sn; nice", wrapper=limited)
    assert lines(result.stdout) == ["512", str(min(19, os.nice(0) + 3))]


def test_a_task_that_signals_its_own_group_harms_no_other(posse):
    posse("run", "-j2", "--array", "1-6", "[ {} != 2 ] || kill 0", status=1)
    assert [task["exit_code"] for task in posse.rows("tasks", 1)] == [0, 143, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("option", "variables", "chosen"),
    [
        (True, ["POSSE_DIR", "XDG_STATE_HOME", "HOME"], "option"),
        (False, ["POSSE_DIR", "XDG_STATE_HOME", "HOME"], "POSSE_DIR"),
        (False, ["XDG_STATE_HOME", "HOME"], "XDG_STATE_HOME/posse"),
        (False, ["HOME"], "HOME/.local/state/posse"),
    ],
)
def test_the_state_folder_is_the_first_that_is_named(posse, option, variables, chosen):
    for name in ("POSSE_DIR", "XDG_STATE_HOME"):
        posse.env.pop(name, None)
    posse.env |= {name: str(posse.work / name) for name in variables}
    where = ["--dir", "option"] if option else []
    posse(*where, "run", "echo", "kept")
    assert os.listdir(posse.work) == [chosen.split("/")[0]]
    assert posse("log", "--dir", chosen, 1).stdout == b"kept\n"


def test_state_and_output_are_closed_to_others_whatever_the_umask(posse):
    def open_to_others():
        paths = [posse.state, *posse.state.rglob("*"), *(posse.work / "spool").rglob("*")]
        return [path for path in paths if stat.S_IMODE(path.lstat().st_mode) & 0o077]

    posse("run", "seq", 100_000, umask=0)
    posse("run", "--spool", "spool", "seq", 100_000, umask=0)
    assert open_to_others() == []


def test_a_state_folder_with_a_long_path_can_be_asked_during_a_run(posse):
    # Longer than the address of a socket may be.
    posse.env["POSSE_DIR"] = str(posse.state / ("deep folder " * 15))
    run = posse.start("run", HELD, ":::", "a")
    posse.wait_for_tasks(running=1)
    touch(posse, "go")
    finish(run)


def test_values_of_variables_are_never_shown_and_go_with_the_job(posse):
    secret = "made-up-value-5f3a"
    words = ("run", "--env", f"GIVEN={secret}", HELD, ":::", "a")
    run = posse.start(*words, env={"INHERITED": secret})
    held_pids(posse, "a")
    run.send_signal(signal.SIGINT)
    assert secret not in finish(run, 130)[1]
    for verb in ("jobs", "status", "tasks", "log", "results"):
        for form in ((), ("--json",)):
            result = posse(verb, *form)
            assert secret.encode() not in result.stdout + result.stderr
    posse("forget", 1)
    assert [path for path in files_under(posse.state) if secret.encode() in path.read_bytes()] == []
