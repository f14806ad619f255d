"""Figures, their ratios and targets, and the Markdown table that shows them."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Target:
    text: str
    met: bool


@dataclass(frozen=True)
class Row:
    contestant: str
    samples: Sequence[float]
    unit: str
    ratios: Sequence[str] = ()
    targets: Sequence[Target] = ()


def compare(
    figures: Mapping[str, Sequence[float]],
    unit: str,
    targets: Mapping[str, Mapping[str, float]],
) -> list[Row]:
    """Makes a row per contestant, from rates (a unit ending in "/s") or from times.

    The keys of `targets` are Posse's own rows, each with the least speed that it must reach
    relative to some peers. The other contestants are the peers.
    """
    power = 1 if unit.endswith("/s") else -1
    speed = {name: statistics.median(samples) ** power for name, samples in figures.items()}
    peers = [name for name in figures if name not in targets]
    rows = []
    for name, least in targets.items():
        ratios = {peer: speed[name] / speed[peer] for peer in peers}
        shown = [_ratio(ratio, peer) for peer, ratio in ratios.items()]
        goals = [Target(f"≥ {_ratio(n, peer)}", ratios[peer] >= n) for peer, n in least.items()]
        rows.append(Row(name, figures[name], unit, shown, goals))
    return rows + [Row(peer, figures[peer], unit) for peer in peers]


def at_most(limit: float, unit: str, samples: Sequence[float]) -> Target:
    return Target(f"≤ {limit:g} {unit}", statistics.median(samples) <= limit)


def table(results: Mapping[str, Sequence[Row]]) -> str:
    lines = [["Benchmark", "Contestant", "Median", "Range", "Speed ratio", "Target"], ["---"] * 6]
    for benchmark, rows in results.items():
        lines += [[benchmark, *_cells(row)] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cells(row: Row) -> list[str]:
    return [
        row.contestant,
        f"{_number(statistics.median(row.samples))} {row.unit}",
        f"{_number(min(row.samples))} to {_number(max(row.samples))}",
        ", ".join(row.ratios),
        "; ".join(f"{goal.text}: {'met' if goal.met else '**missed**'}" for goal in row.targets),
    ]


def _ratio(ratio: float, peer: str) -> str:
    # A peer's details, in brackets, appear once, in its own row.
    return f"{_number(ratio)}{TIMES} {peer.partition(' (')[0]}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
