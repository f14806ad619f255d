"""What all benchmarks share: sizes, scratch folders and the order of runs."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Figure = TypeVar("Figure")

BUILD = Path(__file__).resolve().parent.parent / "build"
PROGRAMS = BUILD / "release" / "bin"
SLOTS = 2


@dataclass(frozen=True)
class Rig:
    folder: Path
    scale: float
    repeats: int

    def scaled(self, usual: int) -> int:
        return max(SLOTS, round(usual * self.scale))

    def write_lines(self, name: str, lines: Iterable[object]) -> Path:
        path = self.folder / name
        with path.open("w") as file:
            file.writelines(f"{line}\n" for line in lines)
        return path

    def run_once(self, contestant: Callable[[Path], Figure]) -> Figure:
        """Runs a contestant in an empty folder."""
        scratch = self.folder / "run"
        scratch.mkdir()
        # Otherwise a contestant that syncs would pay for the writes of the one before it.
        os.sync()
        figure = contestant(scratch)
        shutil.rmtree(scratch)
        return figure

    def interleave(
        self, contestants: Mapping[str, Callable[[Path], Figure]], rounds_per_repeat: int = 1
    ) -> dict[str, list[Figure]]:
        """Runs the contestants in turn, round after round, so that drift affects them alike."""
        figures: dict[str, list[Figure]] = {name: [] for name in contestants}
        names = list(contestants)
        rounds = self.repeats * rounds_per_repeat
        for number in range(1, rounds + 1):
            print(f"  round {number} of {rounds}", file=sys.stderr)
            for name in names:
                figures[name].append(self.run_once(contestants[name]))
            names.append(names.pop(0))
        return figures
