"""Runs Posse as users do, in a new state folder, and checks what it recorded."""

import json
import signal
import subprocess
import time
from pathlib import Path

from .process import NULL, BenchError, Child, Command, expect, family, output_of, timed
from .rig import PROGRAMS, SLOTS

KEEPER = "task-keeper"
INTERRUPTED = 130


class Posse:
    """The first job of a state folder under `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.state = scratch / "state"

    def command(self, verb: str, *arguments: str | Path) -> Command:
        return [PROGRAMS / "posse", verb, "--dir", self.state, *arguments]

    def run_command(self, arguments: Command, slots: int = SLOTS) -> Command:
        return self.command("run", "-j", str(slots), *arguments)

    def run(
        self,
        arguments: Command,
        tasks: int,
        slots: int = SLOTS,
        stdin: Path = NULL,
        stdout: Path = NULL,
    ) -> float:
        """Returns the seconds that the whole `posse run` takes. Every task must succeed."""
        seconds = timed(self.run_command(arguments, slots), stdin, stdout)
        counts = self.counts()
        expect("Posse's tasks", counts["total"], tasks)
        expect("Posse's succeeded tasks", counts["succeeded"], tasks)
        return seconds

    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = json.loads(output_of(self._status()))["tasks"]
        return counts

    def has_accepted(self, tasks: int) -> bool:
        """Unlike `counts`, this may be asked before the job exists."""
        status = subprocess.run(self._status(), capture_output=True)
        return status.returncode == 0 and json.loads(status.stdout)["tasks"]["total"] == tasks

    def stored_bytes(self, task: int) -> int:
        return len(output_of(self.command("log", f"1.{task}")))

    def _status(self) -> Command:
        return self.command("status", "1", "--json")


def interrupt(run: Child) -> None:
    run.process.send_signal(signal.SIGINT)
    run.finish(INTERRUPTED)


def peak_memory_mb(run: Child) -> float:
    """Adds up the peak resident memory of Posse's own processes, shared pages in each."""
    totals = []
    # Between vfork and exec a task looks like a second keeper; the least total is without one.
    for _ in range(5):
        own = [fields for fields in family(run.process.pid) if fields["Name"] in ("posse", KEEPER)]
        if not any(fields["Name"] == KEEPER for fields in own):
            raise BenchError(f"Posse has no {KEEPER} process, so its memory would be undercounted")
        totals.append(sum(int(fields["VmHWM"].split()[0]) for fields in own if "VmHWM" in fields))
        time.sleep(0.02)
    return min(totals) * 1024 / 1e6
