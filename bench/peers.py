"""The floor, xargs and GNU parallel. Each function returns the seconds that a run took."""

from pathlib import Path

from .process import NULL, Command, expect, timed
from .rig import PROGRAMS, SLOTS


def spawn_floor(scratch: Path, program: str, tasks: int) -> float:
    count = scratch / "count"
    seconds = timed([PROGRAMS / "spawn_floor", str(SLOTS), str(tasks), program], stdout=count)
    expect("the floor's succeeded tasks", int(count.read_text()), tasks)
    return seconds


def xargs(command: Command, lines: Path, slots: int = SLOTS, stdout: Path = NULL) -> float:
    return timed(["xargs", f"-P{slots}", "-n1", *command], lines, stdout)


def gnu_parallel(command: Command, lines: Path) -> float:
    # --plain keeps the user's own settings out of the comparison.
    return timed(["parallel", "--plain", f"-j{SLOTS}", *command], lines)
