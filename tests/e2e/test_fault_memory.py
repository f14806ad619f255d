"""A task that eats memory fails alone, with memory as the reason."""

import sys
from pathlib import Path

import pytest
from faults import MIB, numbers_in, processes

# Each stops growing by itself, so that a limit which is not enforced harms only the test.
HOG = """
import time
held = [b"x" * (8 << 20) for _ in range(50)]
time.sleep(20)
"""
SHARED_HOG = """
import mmap, time
area = mmap.mmap(-1, 300 << 20)
for at in range(0, len(area), 4096):
    area[at] = 1
time.sleep(20)
"""
HIDDEN_HOG = f"""
import os, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        exec({HOG!r})
    os._exit(0)
time.sleep(20)
"""
SMALL_CHILDREN = """
import os, time
for _ in range(20):
    if os.fork() == 0:
        held = b"x" * (12 << 20)
        break
time.sleep(20)
"""
THREAD_CHILD = f"""
import subprocess, sys, threading
threading.Thread(target=subprocess.run, args=([sys.executable, "-c", {HOG!r}],)).start()
"""
FORKED_READERS = """
import os, time
held = b"x" * (50 << 20)
for _ in range(8):
    if os.fork() == 0:
        time.sleep(1)
        os._exit(0)
for _ in range(8):
    os.wait()
"""
UNTOUCHED = """
import mmap, time
area = mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE)
time.sleep(0.6)
"""


def run_python(posse, program, **options):
    (posse.work / "program.py").write_text(program)
    return posse("run", "--mem", "100M", sys.executable, "program.py", **options)


@pytest.mark.parametrize(
    "program",
    [HOG, SHARED_HOG, HIDDEN_HOG, SMALL_CHILDREN, THREAD_CHILD],
    ids=["heap", "shared-mapping", "daemon", "small-children", "child-of-a-thread"],
)
def test_a_task_over_its_limit_fails_for_memory(posse, program):
    result = run_python(posse, program, status=1)
    (task,) = posse.rows("tasks", 1)
    assert task["state"] == "failed"
    assert task["reason"].startswith("out of memory")
    assert task["memory_bytes"] > 100 * MIB
    assert b"out of memory" in result.stderr
    assert processes(posse) == []


@pytest.mark.parametrize("program", [FORKED_READERS, UNTOUCHED], ids=["fork", "untouched"])
def test_pages_count_once_and_only_when_used(posse, program):
    run_python(posse, program)
    assert posse.rows("tasks", 1)[0]["memory_bytes"] < 100 * MIB


def test_the_neighbours_of_a_hog_are_unharmed(posse):
    (posse.work / "hog.py").write_text(HOG)
    # The neighbours last until the hog's lock shows that it has come and gone.
    script = f"""
        if [ {{}} = 2 ]; then exec 9> lock; flock 9; touch began; exec {sys.executable} hog.py; fi
        until [ -e began ]; do sleep 0.02; done
        flock lock echo {{}}
    """
    result = posse("run", "-j", 3, "--mem", "100M", "--array", "1-6", script, status=1)
    assert numbers_in(result.stdout) == [1, 3, 4, 5, 6]
    tasks = posse.rows("tasks", 1)
    assert [task["attempts"] for task in tasks] == [1] * 6
    assert [task["task"] for task in tasks if task["memory_bytes"] > 50 * MIB] == [2]


def test_a_retry_with_more_memory_succeeds(posse):
    run_python(posse, "import time; held = b'x' * (160 << 20); time.sleep(1)", status=1)
    posse("retry", 1, "--mem", "400M")
    (task,) = posse.rows("tasks", 1)
    assert task["state"] == "succeeded"
    assert task["earlier"][0]["reason"].startswith("out of memory")


def test_tasks_are_the_kernels_first_victims_and_the_run_is_not(posse):
    script = "cat /proc/self/oom_score_adj /proc/$(cat run.pid)/oom_score_adj"
    note_pid = ["sh", "-c", 'echo $$ > run.pid; exec "$@"', "sh"]
    ours = Path("/proc/self/oom_score_adj").read_bytes()
    assert posse("run", script, wrapper=note_pid).stdout == b"1000\n" + ours


def with_own_kill_count(posse):
    """A real kill needs a cgroup, which few users may create; so the test keeps the count."""
    (posse.work / "vmstat").write_text("pgfault 7\noom_kill 3\n")
    return ["unshare", "-Urm", "sh", "-c", 'mount --bind vmstat /proc/vmstat && exec "$@"', "sh"]


@pytest.mark.parametrize("death", ["kill -9 $$", "sh -c 'kill -9 $$'; exit"])
def test_a_kill_by_the_kernel_is_reported_as_memory(posse, death):
    script = f"echo oom_kill 4 > vmstat; {death}"
    posse("run", script, wrapper=with_own_kill_count(posse), status=1)
    assert posse.rows("tasks", 1)[0]["reason"].startswith("out of memory: killed by the kernel")


def test_a_plain_kill_9_is_not_blamed_on_memory(posse):
    posse("run", "kill -9 $$", wrapper=with_own_kill_count(posse), status=1)
    assert posse.rows("tasks", 1)[0]["reason"] == "signal 9 (Killed)"
