"""Acknowledged means durable: the order of writes and syncs, and syncs that fail."""

import re

import pytest
from faults import check_no_run_is_uncounted, executions, numbers_in, strace, tasks_in

CALL = re.compile(r"(\d+) +(?:(\w+)\(\d+<([^>]*)>(.*)|<\.\.\. (\w+) resumed>)")
CREATE = re.compile(r'openat\(.*/([^/"]+)", [^)]*O_CREAT')
SYNCS = ("fsync", "fdatasync")


def events(trace):
    """(call, file's name, rest) in order; a sync counts when it ends and a write when it starts."""
    syncing = {}
    for line in trace.read_text().splitlines():
        if created := CREATE.search(line):
            yield "create", created[1], ""
        if not (found := CALL.match(line)):
            continue
        thread, call, path, rest, resumed = found.groups()
        if resumed in SYNCS:
            yield "sync", syncing.pop(thread), ""
        elif call in SYNCS and "<unfinished" in rest:
            syncing[thread] = path.rsplit("/", 1)[-1]
        elif call:
            yield "sync" if call in SYNCS else "write", path.rsplit("/", 1)[-1], rest


def traced(posse, tmp_path, *words):
    calls = "trace=openat,write,writev,pwrite64,pwritev,sendfile,fsync,fdatasync"
    tracer = strace(posse, tmp_path / "trace", "-y", "-e", calls)
    with open(posse.work / "shown", "wb") as shown:
        posse("run", *words, wrapper=tracer, stdout=shown)
    return [event[:2] for event in events(tmp_path / "trace")]


def in_order(steps, *wanted):
    remaining = iter(steps)
    return all(step in remaining for step in wanted)


@pytest.mark.parametrize("size", [100, 1_000_000], ids=["small", "large"])
def test_output_is_synced_before_its_row_and_the_row_before_it_is_shown(posse, tmp_path, size):
    steps = traced(posse, tmp_path, "head", "-c", size, "/dev/zero")
    steps = steps[: steps.index(("write", "shown"))]
    (segment,) = {name for _, name in steps if name.startswith("output.")}
    last_write = max(i for i, step in enumerate(steps) if step == ("write", segment))
    after = [step for step in steps[last_write + 1 :] if step[1] in (segment, "store.db-wal")]
    assert after[0] == ("sync", segment)
    assert in_order(after, ("write", "store.db-wal"), ("sync", "store.db-wal"))
    # A new file is durable only once its folder is.
    assert in_order(steps, ("create", segment), ("sync", "1"), ("write", "store.db-wal"))


def test_a_job_is_synced_before_its_first_task_starts(posse, tmp_path):
    steps = traced(posse, tmp_path, "echo 1 > ran")
    before = steps[: steps.index(("write", "ran"))]
    log = [call for call, name in before if name == "store.db-wal"]
    assert log[-1] == "sync"
    assert {("sync", "state"), ("sync", "runs"), ("sync", "1")} <= set(before)


def failing(posse, tmp_path, name, calls, error, when):
    path = posse.state / "runs" / "1" / name
    inject = f"inject={calls}:error={error}:when={when}"
    return strace(posse, tmp_path / "trace", "-P", path, "-e", calls, "-e", inject)


def job_of(size, count=6):
    # The pause gives each result a commit of its own.
    script = f"echo {{}} >> ran; sleep 0.03; printf '%{size}s\\n' {{}}"
    return ["-j", 1, "--array", f"1-{count}", script]


def check_resume_finishes(posse, job, first):
    kept = tasks_in(posse, "succeeded")
    assert set(numbers_in(first.stdout)) <= kept
    second = posse("run", "--resume", *job)
    assert set(numbers_in(first.stdout + second.stdout)) == set(range(1, 7))
    assert numbers_in(posse("log", 1).stdout) == [1, 2, 3, 4, 5, 6]
    ran = executions(posse)
    assert all(ran[task] == 1 for task in kept)
    check_no_run_is_uncounted(posse)


@pytest.mark.parametrize("call", ["fsync,fdatasync", "pwrite64"])
def test_after_a_disk_error_under_small_output_nothing_more_is_acknowledged(posse, tmp_path, call):
    job = job_of(10)
    first = posse(
        "run", *job, wrapper=failing(posse, tmp_path, "output.0", call, "EIO", 2), status=3
    )
    assert b"output.0: Input/output error" in first.stderr
    assert 0 < len(tasks_in(posse, "succeeded")) < 6
    check_resume_finishes(posse, job, first)


@pytest.mark.parametrize("error", ["EIO", "EDQUOT"])
def test_a_task_whose_large_output_could_not_be_synced_has_not_succeeded(posse, tmp_path, error):
    job = job_of(100_000)
    tracer = failing(posse, tmp_path, "output.2", "fsync,fdatasync", error, "1+")
    first = posse("run", *job, wrapper=tracer, status=None)
    assert first.returncode in (1, 3)
    assert b"output.2" in first.stderr
    assert (first.stdout, tasks_in(posse, "succeeded")) == (b"", set())
    check_resume_finishes(posse, job, first)


def test_after_a_failed_sync_of_the_log_nothing_more_is_acknowledged(posse, tmp_path):
    job = job_of(10)
    tracer = failing(posse, tmp_path, "store.db-wal", "fsync,fdatasync", "EIO", "6+")
    first = posse("run", *job, wrapper=tracer, status=3)
    assert b"store.db" in first.stderr
    assert b"--resume" in first.stderr
    assert len(first.stdout.split()) < 6
    check_resume_finishes(posse, job, first)


@pytest.mark.parametrize(
    ("name", "size", "call", "when"),
    [
        ("output.0", 10, "pwrite64", "2..3"),
        ("output.0", 10, "fsync,fdatasync", "2..3"),
        ("output.2", 100_000, "pwrite64", "2..3"),
        ("store.db-wal", 10, "pwrite64", "50..52"),
        ("store.db-wal", 10, "fsync,fdatasync", "6..7"),
    ],
)
def test_a_job_goes_on_after_a_quota_was_full_for_a_while(posse, tmp_path, name, size, call, when):
    tracer = failing(posse, tmp_path, name, call, "EDQUOT", when)
    result = posse("run", *job_of(size), wrapper=tracer)
    assert "(INJECTED)" in (tmp_path / "trace").read_text()
    assert numbers_in(result.stdout) == [1, 2, 3, 4, 5, 6]
    assert numbers_in(posse("log", 1).stdout) == [1, 2, 3, 4, 5, 6]
    assert set(executions(posse).values()) == {1}


def test_output_is_written_again_after_its_sync_failed(posse, tmp_path):
    # The kernel may drop the pages of a failed sync, so a second sync alone proves nothing.
    path = posse.state / "runs" / "1" / "output.0"
    inject = "inject=fsync,fdatasync:error=EDQUOT:when=1"
    calls = "pwrite64,fsync,fdatasync"
    tracer = strace(posse, tmp_path / "trace", "-y", "-P", path, "-e", calls, "-e", inject)
    assert posse("run", "echo", "a", wrapper=tracer).stdout == b"a\n"
    assert [call for call, _, _ in events(tmp_path / "trace")] == ["write", "sync"] * 2


def test_a_read_error_is_not_taken_for_damage(posse, tmp_path):
    posse("run", "echo", ":::", 1, 2)
    tracer = failing(posse, tmp_path, "store.db", "pread64", "EIO", "3+")
    assert b"store.db" in posse("tasks", 1, wrapper=tracer, status=3).stderr
    assert posse("status", 1).stderr == b""
    assert tasks_in(posse, "succeeded") == {1, 2}
