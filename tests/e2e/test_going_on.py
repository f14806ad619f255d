"""Cancels, retries and resumes that meet each other, or a job that has changed its shape."""

import subprocess

from everyday import HELD, NOTED, held_pids, lines, remove, take_ran, touch


def test_a_cancelled_task_is_recorded_by_the_time_cancel_returns(posse):
    inputs = range(1, 9)
    posse.start("run", "-j", 8, HELD, ":::", *inputs)
    held_pids(posse, *inputs)
    for task in inputs[:-1]:
        posse("cancel", f"1.{task}")
        assert posse.status()["tasks"]["cancelled"] == task


def test_a_retry_cannot_bring_back_a_task_that_a_resume_is_about_to(posse):
    touch(posse, "bad-a", "bad-b")
    posse("run", NOTED, stdin=b"a\nb\n", status=1)
    remove(posse, "bad-a", "bad-b", "ran")
    run = posse.start("run", "--resume", NOTED, stdin=subprocess.PIPE)
    run.stdin.write(b"a\n")
    run.stdin.flush()
    posse.wait_for_tasks(succeeded=1)
    assert b"being resumed" in posse("retry", 1, status=2).stderr
    run.communicate(b"b\n")
    assert (run.returncode, take_ran(posse)) == (0, ["a", "b"])


def test_a_retry_uses_the_shell_of_the_job(posse):
    script = "import os; os._exit(int(os.environ['POSSE_ATTEMPT']) % 2)"
    posse("run", "--shell", "python3", script, status=1)
    posse("retry", 1)


def test_a_table_is_resumed_by_the_names_of_its_columns(posse):
    table = posse.work / "sweep.csv"
    job = ["--table", table, "[ -e ok-{a} ] && echo {a} {b}"]
    table.write_text("a,b\n1,x\n2,y\n")
    touch(posse, "ok-1")
    posse("run", *job, status=1)
    table.write_text("note,b,a\nfine,x,1\nmended,y,2\n")
    touch(posse, "ok-2")
    assert lines(posse("run", "--resume", *job).stdout) == ["2 y"]
    assert posse.status()["tasks"]["total"] == 2


def test_a_resume_without_the_rest_of_a_pipe_is_no_success(posse):
    run = posse.start("run", "echo", stdin=subprocess.PIPE)
    run.stdin.write(b"a\n")
    run.stdin.flush()
    posse.wait_for_tasks(succeeded=1)
    run.kill()
    assert b"Not all inputs" in posse("run", "--resume", "echo", status=2).stderr


def test_one_input_of_a_pipe_that_is_no_integer_fails_alone(posse):
    result = posse("run", "-k", "echo $(({} + 1))", stdin=b"1\nx\n3\n", status=1)
    assert lines(result.stdout) == ["2", "4"]


def test_a_task_with_many_attempts_and_a_huge_input_can_be_listed(posse):
    posse("run", "--retries", 600, "{}", stdin=b"x" * 130_000 + b"\n", status=1)
    assert posse.rows("tasks", 1)[0]["attempts"] == 601


def test_forget_takes_a_range_of_jobs(posse):
    for _ in range(4):
        posse("run", "true")
    posse("forget", "2-3")
    assert [job["job"] for job in posse.rows("jobs")] == [1, 4]
    posse("forget", "2-3", status=2)
