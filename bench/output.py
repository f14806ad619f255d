"""What capturing output costs. Tasks print random bytes, which compression cannot shrink."""

import random
from pathlib import Path

from . import peers
from .posse import Posse
from .process import expect
from .report import Row, compare
from .rig import Rig


def small(rig: Rig) -> list[Row]:
    """10,000 tasks that print 1 kB, into a file, on 2 slots"""
    tasks, size = rig.scaled(10_000), 1000
    command = ["head", "-c", str(size)]
    lines = rig.write_lines("lines", [_random_file(rig, size)] * tasks)

    def posse(scratch: Path) -> float:
        seconds = Posse(scratch).run(["--", *command], tasks, stdin=lines, stdout=scratch / "out")
        expect("bytes printed by Posse", (scratch / "out").stat().st_size, tasks * size)
        return tasks / seconds

    def xargs(scratch: Path) -> float:
        seconds = peers.xargs(command, lines, stdout=scratch / "out")
        expect("bytes printed by xargs", (scratch / "out").stat().st_size, tasks * size)
        return tasks / seconds

    rates = rig.interleave({"Posse": posse, "xargs": xargs})
    return compare(rates, "tasks/s", {"Posse": {"xargs": 1.0}})


def large(rig: Rig) -> list[Row]:
    """8 tasks that print 100 MB, on 2 slots"""
    tasks, size = rig.scaled(8), 100_000_000
    megabytes = tasks * size / 1e6
    source = _random_file(rig, size)
    lines = rig.write_lines("lines", [source] * tasks)
    numbers = rig.write_lines("numbers", range(tasks))

    def stored(scratch: Path) -> float:
        posse = Posse(scratch)
        seconds = posse.run(["cat"], tasks, stdin=lines)
        # Beyond the usual size, the earlier output has expired.
        for task in range(1 if tasks <= 8 else tasks - 5, tasks + 1):
            expect(f"bytes stored for task {task}", posse.stored_bytes(task), size)
        return megabytes / seconds

    def stored_and_printed(scratch: Path) -> float:
        seconds = Posse(scratch).run(["cat"], tasks, stdin=lines, stdout=scratch / "out")
        expect("bytes printed by Posse", (scratch / "out").stat().st_size, tasks * size)
        return megabytes / seconds

    def piped(scratch: Path) -> float:
        script = 'cat "$0" | cat > "$1/$2" && sync "$1/$2"'
        seconds = peers.xargs(["sh", "-c", script, source, scratch], numbers)
        expect("bytes piped", sum(file.stat().st_size for file in scratch.iterdir()), tasks * size)
        return megabytes / seconds

    floor, twice = "floor (pipe, file, sync)", "Posse, also printing to a file"
    rates = rig.interleave({"Posse": stored, twice: stored_and_printed, floor: piped})
    return compare(rates, "MB/s", {"Posse": {floor: 0.9}, twice: {}})


def _random_file(rig: Rig, size: int) -> Path:
    """Returns a relative path, which xargs cannot split whatever the project's folder is called."""
    (rig.folder / "bytes").write_bytes(random.Random(1).randbytes(size))
    return (rig.folder / "bytes").relative_to(Path.cwd())
