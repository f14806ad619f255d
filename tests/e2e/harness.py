"""Drives the program that POSSE_BIN names, as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

PROGRAM = Path(os.environ["POSSE_BIN"])
PATIENCE_S = 60


def wait_for(condition, what, patience_s=PATIENCE_S):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


class Posse:
    def __init__(self, root):
        self.work = root / "work"
        self.work.mkdir()
        self.state = root / "state"
        ours = ("POSSE_", "OMP_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["POSSE_DIR"] = str(self.state)
        self.env["PATH"] = f"{PROGRAM.parent}:{self.env['PATH']}"
        self._started = []

    def start(self, *words, wrapper=(), env=None, **options):
        """Starts `posse WORDS` behind `wrapper`, with piped output and no input unless told."""
        defaults = {
            "cwd": self.work,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,
        }
        arguments = [word if isinstance(word, bytes) else str(word) for word in words]
        process = subprocess.Popen(
            [*wrapper, PROGRAM, *arguments], env=self.env | (env or {}), **defaults | options
        )
        self._started.append(process)
        return process

    def __call__(self, *words, stdin=None, status=0, timeout_s=PATIENCE_S, **options):
        """Runs to the end, and checks the exit status unless `status` is None. Output is bytes."""
        if isinstance(stdin, bytes):
            process = self.start(*words, stdin=subprocess.PIPE, **options)
            out, err = process.communicate(stdin, timeout_s)
        else:
            process = self.start(*words, stdin=stdin or subprocess.DEVNULL, **options)
            out, err = process.communicate(None, timeout_s)
        assert status in (None, process.returncode), f"exit {process.returncode}: {err!r}"
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def rows(self, verb, *words, **options):
        """The JSON Lines that a verb prints."""
        out = self(verb, "--json", *words, **options).stdout
        return [json.loads(line) for line in out.splitlines()]

    def status(self, job=1, **options):
        (status,) = self.rows("status", job, **options)
        return status

    def wait_for_tasks(self, job=1, **least):
        """Waits until a job has at least these counts, as in `running=2`."""

        def reached():
            result = self("status", job, "--json", status=None)
            tasks = json.loads(result.stdout)["tasks"] if result.returncode == 0 else None
            return tasks and all(tasks[state] >= count for state, count in least.items())

        wait_for(reached, f"job {job} to have {least}")

    def end_all(self):
        for process in self._started:
            with process:
                process.kill()
