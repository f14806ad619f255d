"""What a job costs before its tasks do: time to start, and memory."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from . import peers
from .posse import Posse, interrupt, peak_memory_mb
from .process import expect, start
from .report import Row, at_most, compare
from .rig import Rig

SETTLE_S = 3


def cold(rig: Rig) -> list[Row]:
    """one /bin/true, with a new state folder"""
    command, line = ["/bin/true"], rig.write_lines("line", [1])
    times = rig.interleave(
        {
            "Posse": lambda scratch: 1000 * Posse(scratch).run(command, 1, stdin=line),
            "xargs": lambda _: 1000 * peers.xargs(command, line),
            "GNU parallel": lambda _: 1000 * peers.gnu_parallel(command, line),
        },
        rounds_per_repeat=3,
    )
    posse, *others = compare(times, "ms", {"Posse": {}})
    return [replace(posse, targets=[at_most(30, "ms", posse.samples)]), *others]


def array(rig: Rig) -> list[Row]:
    """an array of 100 million tasks, interrupted after 3 seconds"""
    tasks = rig.scaled(100_000_000)

    def measure(scratch: Path) -> tuple[float, float]:
        posse, mark = Posse(scratch), scratch / "mark"
        # The task's number becomes the file's date, so that all tasks share one file.
        command = posse.run_command(["--array", f"1-{tasks}", "--", "touch", "-d", "@{}", mark])
        with start(command) as run:
            run.run_until("starting a task", mark.exists, poll_s=0.0005)
            first_ms = 1000 * run.elapsed_s()
            run.run_until("settling", lambda: run.elapsed_s() > SETTLE_S)
            memory_mb = peak_memory_mb(run)
            counts = posse.counts()
            interrupt(run)
        expect("Posse's tasks", counts["total"], tasks)
        expect("Posse's failed tasks", counts["failed"], 0)
        expect("some tasks recorded", counts["succeeded"] > 0, True)
        return first_ms, memory_mb

    first, memory = zip(*rig.interleave({"Posse": measure})["Posse"], strict=True)
    return [
        Row("Posse, first task", first, "ms", targets=[at_most(100, "ms", first)]),
        Row("Posse, peak memory", memory, "MB", targets=[at_most(50, "MB", memory)]),
    ]


def lines(rig: Rig) -> list[Row]:
    """memory with 100 thousand and with 10 million input lines waiting"""
    few = rig.scaled(100_000)
    many = 100 * few

    def measure(count: int, source: Path, scratch: Path) -> float:
        posse = Posse(scratch)
        # The first tasks hold their slots, so every other line has to wait.
        command = posse.run_command(["--", "env", "LINE={}", "sleep", "1h"])
        with start(command, stdin=source) as run:
            run.run_until("accepting every line", lambda: posse.has_accepted(count), poll_s=0.2)
            memory_mb = peak_memory_mb(run)
            expect("Posse's failed tasks", posse.counts()["failed"], 0)
            interrupt(run)
        return memory_mb

    contestants = {}
    for count in (few, many):
        source = rig.write_lines(str(count), (f"sample-{n}.fastq" for n in range(count)))
        contestants[f"Posse, {count:,} lines"] = partial(measure, count, source)
    memory = rig.interleave(contestants)
    growth = [(high - low) * 1e6 / (many - few) for low, high in zip(*memory.values(), strict=True)]
    # Bounded buffers still fill between the two sizes, but any state per line takes a byte or more.
    return [
        *(Row(name, samples, "MB") for name, samples in memory.items()),
        Row("Posse, per added line", growth, "B", targets=[at_most(1, "B", growth)]),
    ]
