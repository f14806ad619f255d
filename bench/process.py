"""Starts, times and measures processes, and leaves none behind."""

import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]

NULL = Path(os.devnull)
# Only a hang should reach this.
TIMEOUT_S = 1800


class BenchError(Exception):
    """A contestant failed or gave a wrong result, so its figure would mean nothing."""


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise BenchError(f"{what}: expected {wanted}, got {actual}")


@dataclass(frozen=True)
class Child:
    command: Command
    process: subprocess.Popen[bytes]
    errors: IO[bytes]
    started: float

    def elapsed_s(self) -> float:
        return time.perf_counter() - self.started

    def failure(self, what: str) -> BenchError:
        self.errors.seek(0)
        tail = self.errors.read()[-2000:].decode(errors="replace")
        return BenchError(f"`{shlex.join(map(str, self.command))}` {what}\n{tail}".strip())

    def finish(self, status: int = 0) -> float:
        """Waits for an exit with that status, and returns the seconds since the start."""
        # Popen.wait polls when given a timeout, which would blur short runs.
        handle = os.pidfd_open(self.process.pid)
        exited, _, _ = select.select([handle], [], [], TIMEOUT_S)
        seconds = self.elapsed_s()
        os.close(handle)
        if not exited:
            raise self.failure(f"did not finish in {TIMEOUT_S} s")
        if self.process.wait() != status:
            raise self.failure(f"exited with status {self.process.returncode}, not {status}")
        return seconds

    def run_until(self, what: str, condition: Callable[[], bool], poll_s: float = 0.05) -> None:
        """Waits for a condition, during which the process must stay alive."""
        while self.process.poll() is None:
            if condition():
                return
            if self.elapsed_s() > TIMEOUT_S:
                raise self.failure(f"ran for {TIMEOUT_S} s without {what}")
            time.sleep(poll_s)
        raise self.failure(f"exited with status {self.process.returncode} before {what}")


@contextmanager
def start(command: Command, stdin: Path = NULL, stdout: Path = NULL) -> Iterator[Child]:
    """Starts a process, and kills its group on leaving if it is still running."""
    with stdin.open("rb") as source, stdout.open("ab") as sink, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=source, stdout=sink, stderr=errors, start_new_session=True
        )
        try:
            yield Child(command, process, errors, started)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def timed(command: Command, stdin: Path = NULL, stdout: Path = NULL) -> float:
    """Returns the seconds that a process takes from start to exit. It must succeed."""
    with start(command, stdin, stdout) as child:
        return child.finish()


def output_of(command: Command) -> bytes:
    with tempfile.NamedTemporaryFile() as output:
        timed(command, stdout=Path(output.name))
        return Path(output.name).read_bytes()


def family(root: int) -> list[dict[str, str]]:
    """Returns the fields of /proc/PID/status for a process and each of its descendants."""
    everyone = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(FileNotFoundError, ProcessLookupError):
            lines = (line.partition(":") for line in path.read_text(errors="replace").splitlines())
            everyone.append({name: value.strip() for name, _, value in lines})
    members = [fields for fields in everyone if fields["Pid"] == str(root)]
    for parent in members:
        members.extend(fields for fields in everyone if fields["PPid"] == parent["Pid"])
    return members
