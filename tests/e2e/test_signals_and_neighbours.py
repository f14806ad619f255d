"""A run that is interrupted or suspended, and runs beside and inside each other."""

import os
import pty
import re
import signal
import subprocess

import pytest
from everyday import HELD, counts, finish, held_pids, lines, paste, process_state, states, touch
from harness import PATIENCE_S, wait_for

# The tests may themselves run under nohup, or with no job control.
FROM_A_TERMINAL = ("env", "--default-signal")


def start_halfway(posse, *options, **settings):
    """A run whose task a has succeeded, with b and c running and d waiting."""
    touch(posse, "go-a")
    run = posse.start("run", *options, "-j2", HELD, ":::", *"abcd", bufsize=0, **settings)
    pids = held_pids(posse, "b", "c")
    assert run.stdout.readline() == b"done a\n"
    return run, pids


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_tasks_and_the_run_says_how_to_resume(posse, number):
    run, pids = start_halfway(posse, "-k", wrapper=FROM_A_TERMINAL)
    os.killpg(run.pid, number)
    out, messages = finish(run, 130)
    assert out == b""
    assert [process_state(pid) for pid in pids] == [None, None]
    assert not (posse.work / "started-d").exists()
    assert posse.status()["state"] == "interrupted"
    assert counts(posse) == {"succeeded": 1, "waiting": 3}

    touch(posse, "go")
    resumed = paste(posse, messages, "To resume: ")
    assert (resumed.returncode, lines(resumed.stdout)) == (0, ["done b", "done c", "done d"])
    assert re.search(rb"Started twice.*task 2 .*task 3 ", resumed.stderr)
    assert counts(posse) == {"succeeded": 4}


def test_ctrl_c_at_a_terminal_also_stops_the_script_around_the_run(posse):
    script = (*FROM_A_TERMINAL, "setsid", "--ctty", "bash", "-c", '"$@"; touch went-on', "bash")
    master, terminal = pty.openpty()
    with open(master, "wb", buffering=0) as keyboard, open(terminal) as stdin:
        words = ("run", HELD, ":::", "a")
        shell = posse.start(*words, wrapper=script, stdin=stdin, start_new_session=False)
        (pid,) = held_pids(posse, "a")
        keyboard.write(b"\x03")
        messages = shell.communicate(timeout=PATIENCE_S)[1]
    assert b"To resume" in messages
    assert process_state(pid) is None
    assert not (posse.work / "went-on").exists()


def test_the_other_way_to_resume_works_from_any_folder(posse, tmp_path):
    run, _ = start_halfway(posse, "--dir", "my state")
    run.send_signal(signal.SIGINT)
    messages = finish(run, 130)[1]
    touch(posse, "go")
    resumed = paste(posse, messages, "from any folder: ", cwd=tmp_path)
    assert sorted(lines(resumed.stdout)) == ["done b", "done c", "done d"], resumed.stderr


def test_an_interrupted_task_can_tidy_up_and_is_not_taken_to_have_succeeded(posse):
    run = posse.start("run", "trap 'touch tidied; exit 0' TERM INT; " + HELD, ":::", "a")
    held_pids(posse, "a")
    run.send_signal(signal.SIGINT)
    finish(run, 130)
    assert (posse.work / "tidied").exists()
    assert states(posse) == ["waiting"]


def test_an_interrupt_does_not_use_up_a_retry(posse):
    words = ("--retries", 1, HELD + "; [ $POSSE_ATTEMPT = 3 ]", ":::", "a")
    run = posse.start("run", *words)
    held_pids(posse, "a")
    run.send_signal(signal.SIGINT)
    finish(run, 130)
    touch(posse, "go")
    posse("run", "--resume", *words)


def test_output_held_back_by_k_is_shown_by_the_resume(posse):
    words = ("-k", "-j2", HELD, ":::", "a", "b")
    touch(posse, "go-b")
    run = posse.start("run", *words)
    posse.wait_for_tasks(succeeded=1)
    run.send_signal(signal.SIGINT)
    before = finish(run, 130)[0]
    touch(posse, "go")
    assert before + posse("run", "--resume", *words).stdout == b"done a\ndone b\n"


def test_an_interrupt_ends_a_run_that_waits_for_input(posse):
    run = posse.start("run", "echo", stdin=subprocess.PIPE, bufsize=0)
    run.stdin.write(b"a\n")
    assert run.stdout.readline() == b"a\n"
    run.send_signal(signal.SIGINT)
    assert run.wait(PATIENCE_S) == 130
    assert b"--resume" in run.stderr.read()
    assert posse("run", "--resume", "echo", stdin=b"a\nb\n").stdout == b"b\n"


def test_short_tasks_interrupted_again_and_again_are_each_shown_once(posse):
    words = ("-k", "-j2", "--array", "1-1500", "echo")
    out = b""
    for options in ((), ("--resume",), ("--resume",)):
        run = posse.start("run", *options, *words, bufsize=0)
        out += run.stdout.readline()
        run.send_signal(signal.SIGINT)
        out += run.communicate(timeout=PATIENCE_S)[0]
    out += posse("run", "--resume", *words).stdout
    assert lines(out) == [str(n) for n in range(1, 1501)]


def test_under_nohup_a_hangup_changes_nothing(posse):
    run, _ = start_halfway(posse, wrapper=["nohup"])
    os.killpg(run.pid, signal.SIGHUP)
    touch(posse, "go")
    finish(run)
    assert counts(posse) == {"succeeded": 4}


def test_ctrl_z_suspends_the_tasks_until_the_run_is_continued(posse):
    # One process, since a shell that is stopped in the middle of a vfork does not show as stopped.
    os.mkfifo(posse.work / "pipe")
    run = posse.start(
        "run", "echo $$ > pid; mv pid started-a; exec cat pipe", wrapper=FROM_A_TERMINAL
    )
    (pid,) = held_pids(posse, "a")
    for _ in range(2):
        os.killpg(run.pid, signal.SIGTSTP)
        wait_for(lambda: process_state(run.pid) == process_state(pid) == "T", "both to stop")
        os.killpg(run.pid, signal.SIGCONT)
        wait_for(lambda: process_state(pid) != "T", "the task to go on")
    (posse.work / "pipe").write_text("went on\n")
    assert finish(run)[0] == b"went on\n"


def test_stopping_one_run_leaves_its_neighbour_alone(posse):
    first = posse.start("run", HELD, ":::", "a")
    held_pids(posse, "a")
    second = posse.start("run", HELD, ":::", "b")
    held_pids(posse, "b")
    assert [job["state"] for job in posse.rows("jobs")] == ["running", "running"]
    posse("cancel", 1)
    finish(first, 1)
    touch(posse, "go")
    assert finish(second)[0] == b"done b\n"


def test_many_runs_started_at_once_each_get_a_job_of_their_own(posse):
    script = "echo {} $POSSE_JOB"
    runs = [posse.start("run", "-k", script, ":::", f"{n}a", f"{n}b") for n in range(12)]
    jobs = set()
    for n, run in enumerate(runs):
        out = finish(run)[0]
        job = int(out.split()[1])
        assert lines(out) == [f"{n}a {job}", f"{n}b {job}"]
        assert posse("log", job).stdout == out
        jobs.add(job)
    assert jobs == set(range(1, 13))


def test_one_run_can_feed_another(posse):
    first = posse.start("run", "-k", "seq", ":::", 1, 2)
    assert posse("run", "-k", "echo", "got", stdin=first.stdout).stdout == b"got 1\ngot 1\ngot 2\n"


def test_a_task_can_make_a_run_of_its_own(posse):
    inner = "posse run -q -k 'echo {{1}}{{2}} $POSSE_TASK' ::: {} ::: x y"
    result = posse("run", "-k", "-j1", inner, ":::", "a", "b")
    assert lines(result.stdout) == ["ax 1", "ay 2", "bx 1", "by 2"]
    assert [job["state"] for job in posse.rows("jobs")] == ["succeeded"] * 3


def test_a_task_can_ask_about_its_own_job_from_another_folder(posse):
    result = posse("run", "--dir", "here", "cd / && posse status $POSSE_JOB")
    assert b"1 running" in result.stdout


def test_an_interrupt_reaches_the_tasks_of_a_run_inside_a_task(posse):
    (posse.work / "inner.sh").write_text(f"posse run '{HELD}' ::: a\n")
    run = posse.start("run", "sh", "inner.sh")
    (pid,) = held_pids(posse, "a")
    run.send_signal(signal.SIGINT)
    finish(run, 130)
    wait_for(lambda: process_state(pid) is None, "the inner task to end")
    assert [job["state"] for job in posse.rows("jobs")] == ["interrupted"] * 2
