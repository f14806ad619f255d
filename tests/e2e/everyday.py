"""What the tests of everyday behaviour share."""

import os
import shlex
import subprocess
from pathlib import Path

from harness import PATIENCE_S, wait_for

# Gives its pid in started-INPUT, and ends once go-INPUT or go exists.
HELD = (
    "echo $$ > .pid-{} && mv .pid-{} started-{}; "
    "until [ -e go-{} -o -e go ]; do sleep 0.01; done; echo done {}"
)
# Notes each start in the file `ran`, and fails while bad-INPUT exists.
NOTED = "echo {} >> ran; [ ! -e bad-{} ] && echo ok {}"


def lines(data):
    return data.decode().splitlines()


def touch(posse, *names):
    for name in names:
        (posse.work / name).touch()


def remove(posse, *names):
    for name in names:
        (posse.work / name).unlink()


def write_script(posse, name, text):
    path = posse.work / name
    path.write_bytes(text.encode())
    path.chmod(0o755)
    return path


def take_ran(posse):
    """The inputs that NOTED has started with since the last call, sorted."""
    path = posse.work / "ran"
    inputs = sorted(lines(path.read_bytes())) if path.exists() else []
    path.unlink(missing_ok=True)
    return inputs


def held_pids(posse, *inputs):
    """Waits until the HELD tasks with these inputs have started."""
    paths = [posse.work / f"started-{value}" for value in inputs]
    wait_for(lambda: all(path.exists() for path in paths), f"tasks {inputs} to start")
    return [int(path.read_text()) for path in paths]


def process_state(pid):
    """The kernel's letter for a process, or None if it has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def finish(process, status=0):
    """The output and the messages of a started run, once it has ended with `status`."""
    out, err = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == status, f"exit {process.returncode}: {err!r}"
    return out, err and err.decode()


def refusal(posse, *words, **options):
    """The one line with which `posse run WORDS` is turned down, having done nothing."""
    result = posse("run", *words, status=2, **options)
    (message,) = lines(result.stderr)
    assert message.startswith("posse: ")
    assert result.stdout == b""
    assert posse.rows("jobs") == []
    return message


def paste(posse, messages, lead, cwd=None):
    """Gives a shell the rest of the line that holds `lead`, which must be a command of Posse's."""
    (command,) = [line.partition(lead)[2] for line in messages.splitlines() if lead in line]
    assert shlex.split(command)[0] == "posse"
    return subprocess.run(
        ["bash", "-c", command],
        cwd=cwd or posse.work,
        env=posse.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=PATIENCE_S,
        check=False,
    )


def states(posse, job=1):
    return [task["state"] for task in posse.rows("tasks", job)]


def counts(posse, job=1):
    """A job's counts of tasks, less the total and those that are zero."""
    tasks = posse.status(job)["tasks"]
    total = tasks.pop("total")
    assert total == sum(tasks.values())
    return {state: count for state, count in tasks.items() if count}


def files_under(folder):
    return [Path(root, name) for root, _, names in os.walk(folder) for name in names]


def disk_use_bytes(folder):
    return sum(path.lstat().st_blocks * 512 for path in files_under(folder))
