"""Runs clang-tidy on C++ files, except those that passed before and have not changed since."""

import argparse
import functools
import hashlib
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The commands are written for GCC with -Werror, whose warnings are not clang's.
CLANG_TIDY = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", "--extra-arg=-w"]


@dataclass(frozen=True)
class Unit:
    source: Path
    build: Path
    command: str


def read_units(builds: list[Path]) -> dict[Path, Unit]:
    """Maps each source to its command in the first build that compiles it."""
    units: dict[Path, Unit] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            source = Path(entry["file"]).resolve()
            units.setdefault(source, Unit(source, Path(entry["directory"]), entry["command"]))
    return units


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(unit: Unit, settings: bytes) -> str | None:
    """Hashes all that the verdict depends on; None if the includes cannot be listed.

    Whole files are hashed, since preprocessing would drop NOLINT comments and macros.
    """
    words = shlex.split(unit.command)
    output = words.index("-o")
    del words[output : output + 2]
    rule = subprocess.run([*words, "-M"], cwd=unit.build, capture_output=True, text=True)
    if rule.returncode != 0:
        return None
    total = hashlib.sha256(settings + unit.command.encode())
    for name in shlex.split(rule.stdout.replace("\\\n", " "))[1:]:
        total.update(digest(unit.build / name))
    return total.hexdigest()


def check(unit: Unit, settings: bytes, cache: Path) -> bool:
    key = fingerprint(unit, settings)
    if key and (cache / key).exists():
        return True
    result = subprocess.run(
        [*CLANG_TIDY, f"-p={unit.build}", unit.source], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(f"{result.stdout}{result.stderr}{unit.source} failed", flush=True)
        return False
    if key:
        (cache / key).touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, action="append", required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+", help="headers are checked through sources")
    options = parser.parse_args()

    units = read_units(options.build)
    sources = [file.resolve() for file in options.files if file.suffix in (".cpp", ".c")]
    if unbuilt := [str(source) for source in sources if source not in units]:
        sys.exit(f"No build compiles {', '.join(unbuilt)}; add it to a CMakeLists.txt.")

    version = subprocess.check_output(["clang-tidy", "--version"])
    settings = version + digest(Path(".clang-tidy")) + digest(Path(__file__))
    options.cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = list(pool.map(lambda file: check(units[file], settings, options.cache), sources))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} sources are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
