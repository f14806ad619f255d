"""With few descriptors or processes and many slots, every task still runs."""

import contextlib
import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from faults import (
    AT_GATE,
    executions,
    finish,
    kill_leftovers,
    numbers_in,
    once_each,
    open_gate,
    ulimit,
)
from harness import PROGRAM, wait_for

SLOW = pytest.mark.slow


@pytest.fixture(autouse=True)
def tidy(posse):
    yield
    kill_leftovers(posse)


@pytest.mark.parametrize("files", [32, 64, 256])
@pytest.mark.parametrize("size", [10, 100_000], ids=["small", "large"])
def test_every_task_runs_with_few_descriptors_and_many_slots(posse, files, size):
    count = 60 if files == 32 else 300
    script = f"echo {{}} >> ran; printf '%{size}s\\n' {{}}"
    result = posse("run", "-j", 200, "--array", f"1-{count}", script, wrapper=ulimit(f"-n {files}"))
    assert numbers_in(result.stdout) == list(range(1, count + 1))
    assert executions(posse) == once_each(count)
    assert (b"`ulimit -n`" in result.stderr) == (files < 200)


def test_many_input_files_and_a_resume_fit_in_few_descriptors(posse):
    (posse.work / "one").write_text("1\n")
    (posse.work / "many").write_text("".join(f"{n}\n" for n in range(1, 41)))
    job = ["-j", 200, "--mem", "50M", "[ -e gate ] && echo {1}", "::::", "many", *["one"] * 5]
    posse("run", *job, wrapper=ulimit("-n 32"), status=1)
    open_gate(posse)
    result = posse("run", "--resume", *job, wrapper=ulimit("-n 32"))
    assert numbers_in(result.stdout) == list(range(1, 41))


def test_a_low_soft_limit_costs_no_slots_and_tasks_still_see_it(posse):
    # No task can end before the test has seen all of them start.
    os.mkfifo(posse.work / "hold")
    script = "exec 3<> hold; echo {} >> ran; read -u 3; ulimit -Sn"
    run = posse.start("run", "-j", 100, "--array", "1-100", script, wrapper=ulimit("-Sn 32"))
    wait_for(lambda: executions(posse) == once_each(100), "all tasks to run at once")
    (posse.work / "hold").write_text("\n" * 100)
    assert finish(run, 0)[0] == b"32\n" * 100


@pytest.mark.release_only
def test_a_crowd_of_visitors_cannot_starve_a_run_of_descriptors(posse):
    script = f"echo {{}} >> ran; {AT_GATE}; printf '%100000s\\n' {{}}"
    run = posse.start("run", "-j", 200, "--array", "1-60", script, wrapper=ulimit("-n 40"))
    posse.wait_for_tasks(running=1)
    address = (posse.state / "runs" / "1" / "lock").read_text().splitlines()[1]
    with contextlib.ExitStack() as visitors:
        for _ in range(60):
            visitors.enter_context(socket.socket(socket.AF_UNIX)).connect(address)
        open_gate(posse)
        out, _ = finish(run, 0)
    assert numbers_in(out) == list(range(1, 61))


@pytest.mark.release_only
@pytest.mark.parametrize("files", range(8, 32, 2))
def test_too_few_descriptors_are_one_clear_error_or_enough(posse, files):
    limit = ["prlimit", f"--nofile={files}"]
    result = posse("run", "-k", "echo", ":::", 1, 2, 3, wrapper=limit, status=None, timeout_s=20)
    if result.returncode == 0:
        assert result.stdout == b"1\n2\n3\n"
    else:
        assert result.returncode == 3
        assert b"Too many open files" in result.stderr or b"ulimit -n" in result.stderr


def test_tasks_inherit_no_descriptors(posse):
    with open(posse.work / "open", "w") as file:
        result = posse("run", "ls", "/proc/self/fd", pass_fds=[file.fileno()])
    # The fourth is the folder that `ls` is reading.
    assert result.stdout == b"0\n1\n2\n3\n"


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_never_lead_output_into_the_state(posse, closed):
    wrapper = ["sh", "-c", f'exec "$@" {closed}', "sh"]
    result = posse("run", "echo {}; echo e{} >&2", ":::", 1, 2, wrapper=wrapper, status=None)
    assert result.returncode in (0, 3)
    posse("retry", 1)
    log = posse("log", 1)
    assert (log.stdout, log.stderr) == (b"1\n2\n", b"e1\ne2\n")


@pytest.fixture
def with_process_limit(posse):
    """Root has no such limit. An unused user, or a namespace, has a count that starts from 0."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        program = shutil.copy(PROGRAM, folder)
        posse.work = Path(folder)
        posse.env["POSSE_DIR"] = f"{folder}/state"
        unused = ["setpriv", "--reuid=64123", "--regid=64123", "--clear-groups"]
        user = unused if os.geteuid() == 0 else ["unshare", "-Uc"]

        def wrapper(limit):
            script = f'ulimit -u {limit} && shift && exec {program} "$@"'
            return [*user, "bash", "-c", script, "bash"]

        yield wrapper


@pytest.mark.release_only
@pytest.mark.parametrize("limit", [12, 40])
def test_every_task_runs_with_few_processes_and_many_slots(posse, with_process_limit, limit):
    job = ["-j", 200, "--array", "1-60", "sh", "-c", "sleep 0.01; echo {}"]
    result = posse("run", *job, wrapper=with_process_limit(limit))
    assert numbers_in(result.stdout) == list(range(1, 61))
    assert b"`ulimit -u`" in result.stderr


@pytest.mark.release_only
def test_every_task_runs_when_other_processes_use_most_of_the_limit(posse, with_process_limit):
    wrapper = with_process_limit(60)
    crowd = "for _ in {1..45}; do (exec >&- 2>&-; exec tail --pid $$ -f /dev/null) & done; "
    wrapper[-2] = crowd + wrapper[-2]
    result = posse("run", "-j", 200, "--array", "1-100", "echo", wrapper=wrapper, timeout_s=30)
    assert numbers_in(result.stdout) == list(range(1, 101))


@pytest.mark.release_only
@pytest.mark.parametrize("limit", [1, 2, 3, 4, *(pytest.param(n, marks=SLOW) for n in (5, 6, 7))])
def test_too_few_processes_are_one_clear_error_or_enough(posse, with_process_limit, limit):
    wrapper = with_process_limit(limit)
    result = posse("run", "echo", ":::", 1, wrapper=wrapper, status=None, timeout_s=90)
    if result.returncode == 0:
        assert result.stdout == b"1\n"
    else:
        assert result.returncode in (1, 3)
        assert b"ulimit -u" in result.stderr
