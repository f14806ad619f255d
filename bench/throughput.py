"""How well the slots are kept busy."""

from pathlib import Path

from . import hq, peers
from .posse import Posse
from .report import Row, compare
from .rig import SLOTS, Rig

TRUE = "/bin/true"


def spawn(rig: Rig) -> list[Row]:
    """20,000 runs of /bin/true on 2 slots"""
    tasks, few_tasks = rig.scaled(20_000), rig.scaled(2_000)
    lines = rig.write_lines("lines", range(1, tasks + 1))
    few_lines = rig.write_lines("few-lines", range(1, few_tasks + 1))
    settings = hq.best_settings(rig, TRUE, trial_tasks=rig.scaled(5_000))
    floor, hyperqueue = "floor (vfork, exec, wait)", f"HyperQueue ({settings.label})"
    array = ["--array", f"1-{tasks}", "--", TRUE]
    rates = rig.interleave(
        {
            "Posse, array": lambda scratch: tasks / Posse(scratch).run(array, tasks),
            "Posse, lines": lambda scratch: tasks / Posse(scratch).run([TRUE], tasks, stdin=lines),
            floor: lambda scratch: tasks / peers.spawn_floor(scratch, TRUE, tasks),
            "xargs": lambda _: tasks / peers.xargs([TRUE], lines),
            "GNU parallel": lambda _: few_tasks / peers.gnu_parallel([TRUE], few_lines),
            hyperqueue: lambda scratch: tasks / settings.run(scratch, TRUE, tasks),
        }
    )
    least = {floor: 0.9, hyperqueue: 1.0}
    return compare(rates, "tasks/s", {"Posse, array": least, "Posse, lines": least})


def sleep(rig: Rig) -> list[Row]:
    """6,000 runs of sleep 0.1 on 200 slots"""
    return _race_xargs(rig, [0.1] * rig.scaled(6_000), slots=200)


def mixed(rig: Rig) -> list[Row]:
    """5 tasks of a second among 4,000 that end at once, on 2 slots"""
    durations = [0.0] * rig.scaled(4_000)
    # Neighbours catch a runner that deals tasks to slots in batches, above all near the end.
    for position in (0.1, 0.1, 0.5, 0.99, 0.99):
        durations.insert(int(position * len(durations)), rig.scale)
    return _race_xargs(rig, durations, SLOTS)


def _race_xargs(rig: Rig, durations_s: list[float], slots: int) -> list[Row]:
    lines = rig.write_lines("lines", (f"{seconds:g}" for seconds in durations_s))

    def posse(scratch: Path) -> float:
        return Posse(scratch).run(["sleep"], len(durations_s), slots, stdin=lines)

    times = rig.interleave(
        {"Posse": posse, "xargs": lambda _: peers.xargs(["sleep"], lines, slots)}
    )
    return compare(times, "s", {"Posse": {"xargs": 1.0}})
