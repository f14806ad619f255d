"""What the tests of failures share: watching processes, and counting what really ran."""

import contextlib
import functools
import os
import select
import signal
import threading
import time
from collections import Counter
from pathlib import Path

from harness import PATIENCE_S, wait_for

MIB = 1 << 20
GRACE_S = 2

# Shell text that holds a task until the test calls `open_gate`.
AT_GATE = "until [ -e gate ]; do sleep 0.02; done"


def open_gate(posse):
    (posse.work / "gate").touch()


def read_proc(pid, name):
    """Empty once the process is gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def proc_number(pid, key):
    for line in read_proc(pid, "status").decode(errors="replace").splitlines():
        if line.startswith(key + ":"):
            return int(line.split()[1])
    return 0


def parent_of(pid):
    return proc_number(pid, "PPid")


def processes(posse):
    """Every live process that stems from this test's program, however it has detached itself."""
    mark = os.fsencode(f"POSSE_DIR={posse.state}")
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if mark in read_proc(pid, "environ").split(b"\0")]


def keepers(posse):
    return [pid for pid in processes(posse) if read_proc(pid, "comm") == b"task-keeper\n"]


def wait_until_all_gone(posse, patience_s=PATIENCE_S):
    wait_for(lambda: not processes(posse), "every process of the run to end", patience_s)


def kill_leftovers(posse):
    for pid in processes(posse):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def finish(process, status):
    """Waits for a started run, checks its exit status, and returns its output and messages."""
    out, err = process.communicate(timeout=PATIENCE_S)
    assert status in (None, process.returncode), f"exit {process.returncode}: {err!r}"
    return out, (err or b"").decode(errors="replace")


def first_message(process):
    """The first line of standard error, read so that `finish` still gets the rest."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([process.stderr], [], [], PATIENCE_S / 3)[0], "the run says nothing"
        line += os.read(process.stderr.fileno(), 1) or b"\n"
    return line.decode()


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def executions(posse):
    """How often each task ran, going by the lines that tasks add to the file `ran`."""
    return Counter(int(line) for line in lines_of(posse.work / "ran"))


def check_no_run_is_uncounted(posse, job=1):
    """An attempt may have been killed before its first line, so only the reverse is certain."""
    attempts = Counter({row["task"]: row["attempts"] for row in posse.rows("tasks", job)})
    assert executions(posse) - attempts == {}


def once_each(count):
    return Counter(range(1, count + 1))


def numbers_in(output):
    return sorted(int(line) for line in output.splitlines())


def tasks_in(posse, state, job=1):
    return {row["task"] for row in posse.rows("tasks", job, "--state", state)}


def wait_until_steady(measure, what, quiet_s=1.0):
    """Returns a true `measure()` that has not changed for a while."""
    last, since = None, time.monotonic()

    def steady():
        nonlocal last, since
        if (value := measure()) != last:
            last, since = value, time.monotonic()
        return time.monotonic() - since > quiet_s and last

    return wait_for(steady, what)


def always_behind(posse, wrapper):
    """Puts `wrapper` before every later command of a test."""
    posse.start = functools.partial(posse.start, wrapper=wrapper)


def ulimit(options):
    return ["bash", "-c", f'ulimit {options} && exec "$@"', "bash"]


def strace(posse, log, *options):
    # The leak checker needs ptrace for itself.
    asan = posse.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return ["strace", "-f", "-qq", "-o", log, "-E", f"ASAN_OPTIONS={asan}", *options]


class PeakMemory:
    """The most that a process, or any keeper below it, has held.

    `wait4` cannot tell, since its figure starts from the size of the Python that forked.
    """

    def __init__(self, process):
        self.bytes = 0
        self._pid = process.pid
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _watch(self):
        while True:
            family = [self._pid]
            for pid in family:
                self.bytes = max(self.bytes, proc_number(pid, "VmHWM") << 10)
                children = read_proc(pid, f"task/{pid}/children").decode().split()
                family += [c for c in children if read_proc(c, "comm") == b"task-keeper\n"]
            if self._done.wait(0.01):
                return
