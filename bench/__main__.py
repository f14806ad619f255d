"""Runs Posse beside its peers and the floor, and prints a Markdown table."""

import argparse
import math
import os
import platform
import re
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import output, overhead, throughput
from .isolation import isolate
from .process import BenchError, output_of
from .report import Row, table
from .rig import BUILD, Rig

BENCHMARKS: dict[str, Callable[[Rig], list[Row]]] = {
    "spawn": throughput.spawn,
    "output-1k": output.small,
    "sleep": throughput.sleep,
    "mixed": throughput.mixed,
    "output-100m": output.large,
    "cold": overhead.cold,
    "array": overhead.array,
    "lines": overhead.lines,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="\n".join(f"{name:13}{run.__doc__}" for name, run in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="benchmarks (default: all)")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes (default 1)")
    parser.add_argument("--repeats", type=int, default=5, help="runs per figure (default 5)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if not 0 < options.scale < math.inf or options.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    return options


def describe_machine() -> str:
    mounts = output_of(["findmnt", "--noheadings", "--output=FSTYPE", "--target", BUILD])
    file_system = mounts.decode().split()[-1]
    if file_system in ("tmpfs", "ramfs"):
        raise BenchError(f"{BUILD} is in memory, where syncing is free; use a clone on a disk")
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {file_system}"
    )


def run_benchmark(name: str, scale: float, repeats: int) -> list[Row]:
    print(f"==> {name}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
        os.chdir(folder)
        try:
            return BENCHMARKS[name](Rig(Path.cwd(), scale, repeats))
        finally:
            os.chdir(BUILD)


def main() -> int:
    options = parse_options()
    # Both unwind, so that children are killed. A handler also undoes an inherited "ignore".
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    results = {}
    try:
        isolate()
        machine = describe_machine()
        for name in options.names or BENCHMARKS:
            results[name] = run_benchmark(name, options.scale, options.repeats)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(f"{machine}. Scale {options.scale:g}, {options.repeats} repeats.\n")
    print(table(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
