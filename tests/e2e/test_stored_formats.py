"""State folders that released programs wrote. Never regenerate one: add one for each new format."""

import subprocess
from pathlib import Path

import pytest
from everyday import lines

ARCHIVES = sorted((Path(__file__).parent / "stores").glob("format-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def old(request, posse):
    """Has a job that succeeded, one from a table that failed, and one that was killed."""
    subprocess.run(
        ["tar", "-xJf", request.param, "--no-same-owner"], cwd=posse.state.parent, check=True
    )
    return posse


def test_the_format_written_today_has_an_archive(posse):
    posse("run", "true")
    query = ["sqlite3", posse.state / "runs/1/store.db", "PRAGMA user_version"]
    version = int(subprocess.run(query, capture_output=True, check=True).stdout)
    assert f"format-{version}.tar.xz" in [path.name for path in ARCHIVES]


def test_old_jobs_read_back_whole(old):
    listing = old("jobs", "--json")
    assert listing.stderr == b""
    assert [job["state"] for job in old.rows("jobs")] == ["succeeded", "failed", "interrupted"]
    numbers = [str(number) for number in range(1, 20001)]
    assert lines(old("log", 1).stdout) == ["hello a", "hello b c", "hello big", *numbers]
    rows = [(row["name"], row["state"], row["twice"]) for row in old.rows("results", 2)]
    assert rows == [("x", "succeeded", 2), ("y", "failed", 4)]
    failed = old.rows("tasks", 2)[1]
    assert (failed["attempts"], failed["node"], failed["earlier"][0]["exit_code"]) == (2, "lab1", 1)


def test_old_jobs_can_be_finished_and_new_ones_added(old):
    assert old("retry", 2).stdout == b'{"twice": 4}\n'
    assert lines(old("retry", 3, "-k").stdout) == ["1", "2", "3", "4"]
    assert [task["attempts"] for task in old.rows("tasks", 3)][:3] == [1, 1, 2]
    assert old.rows("run", "true")[0]["job"] == 4
