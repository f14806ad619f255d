"""HyperQueue at its best, timed from submit to completion with server and workers already up."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .process import expect, output_of, start, timed
from .rig import SLOTS, Rig


@dataclass(frozen=True)
class Settings:
    label: str
    # Takes a scratch folder, a program and a number of tasks, and returns seconds.
    run: Callable[[Path, str, int], float]


def best_settings(rig: Rig, program: str, trial_tasks: int) -> Settings:
    def trial(settings: Settings) -> float:
        run = partial(rig.run_once, lambda scratch: settings.run(scratch, program, trial_tasks))
        seconds = min(run(), run())
        print(f"  {settings.label}: {trial_tasks / seconds:,.0f} tasks/s", file=sys.stderr)
        return seconds

    return min(_candidates(), key=trial)


def _candidates() -> list[Settings]:
    layouts = {1: "1 worker", SLOTS: f"{SLOTS} workers"}
    if not shutil.which("hq"):
        return [
            Settings(f"PyPI local cluster, no journal, {layout}", partial(_run_pypi, workers))
            for workers, layout in layouts.items()
        ]
    version = output_of(["hq", "--version"]).decode().split()[-1]
    return [
        Settings(f"{version}, journal, {layout}, {output}", partial(_run_hq, workers, streamed))
        for workers, layout in layouts.items()
        for streamed, output in ((False, "no output"), (True, "streamed output"))
    ]


def _run_pypi(workers: int, scratch: Path, program: str, tasks: int) -> float:
    arguments = map(str, (scratch, workers, SLOTS // workers, tasks, program))
    printed = output_of([sys.executable, Path(__file__).with_name("hq_pypi.py"), *arguments])
    # The server prints its own details first.
    return float(printed.splitlines()[-1])


def _run_hq(workers: int, streamed: bool, scratch: Path, program: str, tasks: int) -> float:
    folder = scratch / "server"
    hq = ["hq", f"--server-dir={folder}", "--output-mode=json"]
    start_server = [*hq, "server", "start", "--host=127.0.0.1", f"--journal={scratch}/journal"]
    start_worker = [*hq, "worker", "start", f"--cpus={SLOTS // workers}", "--manager=none"]
    output = [f"--stream={scratch}/stream"] if streamed else ["--stdout=none", "--stderr=none"]
    (scratch / "stream").mkdir()

    def connected() -> int:
        return len(json.loads(output_of([*hq, "worker", "list"])))

    with ExitStack() as running:
        server = running.enter_context(start(start_server))
        server.run_until("listening", lambda: _has_text(folder / "hq-current" / "access.json"))
        for number in range(workers):
            worker = running.enter_context(start([*start_worker, f"--work-dir={scratch}/{number}"]))
        worker.run_until("connecting", lambda: connected() == workers)
        # One argument, like every other contestant; see spawn_floor.cpp.
        seconds = timed([*hq, "submit", f"--array=1-{tasks}", *output, "--wait", program, "1"])
        (job,) = json.loads(output_of([*hq, "job", "list", "--all"]))
        expect("HyperQueue's finished tasks", job["task_stats"]["finished"], tasks)
    return seconds


def _has_text(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0
