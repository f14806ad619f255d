"""What a run tells the person who watches it."""

import fcntl
import os
import pty
import re
import select
import struct
import termios

import pytest
from everyday import HELD, NOTED, finish, held_pids, lines, paste, remove, take_ran, touch
from harness import wait_for


class Screen:
    """A pseudo-terminal that a run writes to."""

    def __init__(self, posse):
        self._posse = posse
        self.master, self._terminal = pty.openpty()
        self.seen = b""

    def start(self, *words, columns=80, term="xterm", **options):
        fcntl.ioctl(self._terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams = {"stdout": self._terminal, "stderr": self._terminal}
        run = self._posse.start("run", *words, env={"TERM": term}, **streams | options)
        os.close(self._terminal)
        return run

    def _read(self):
        """Takes what has come, and returns whether that is the end."""
        try:
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 1 << 16)
        except OSError:
            return True
        return False

    def expect(self, pattern):
        def found():
            self._read()
            return re.search(pattern, self.seen)

        return wait_for(found, f"{pattern} on the screen")

    def final_rows(self):
        """What is left to see at the end, after carriage returns and erasures."""
        wait_for(self._read, "the terminal to be closed")
        rows = []
        for line in self.seen.decode().split("\n"):
            row = ""
            for piece in line.split("\r"):
                text, erases, rest = piece.partition("\x1b[K")
                row = text + rest if erases else text + row[len(text) :]
            rows.append(row)
        return [row for row in rows if row]


@pytest.fixture
def screen(posse):
    screen = Screen(posse)
    yield screen
    os.close(screen.master)


def test_the_bar_shows_counts_rate_and_time_left_and_leaves_no_trace(posse, screen):
    run = screen.start("-k", "-j1", "--array", "1-4", HELD)
    screen.expect(rb"\[\.+\] 0/4  1 running")
    touch(posse, "go-1", "go-2")
    screen.expect(rb"\[#+\.+\] 2/4  1 running  [\d.]+/[sh]  \d[\w ]* left")
    touch(posse, "go")
    *output, summary = screen.final_rows()
    assert output == ["done 1", "done 2", "done 3", "done 4"]
    assert summary.startswith("posse: job 1: 4 succeeded in ")
    assert run.wait() == 0


def test_the_bar_counts_failures_and_stays_out_of_redirected_output(posse, screen):
    touch(posse, "go-1")
    with open(posse.work / "out", "wb") as out:
        screen.start("-j1", "--array", "1-2", HELD + "; [ {} = 2 ]", stdout=out)
    screen.expect(rb"1/2 .* 1 failed")
    touch(posse, "go")
    screen.final_rows()
    assert (posse.work / "out").read_bytes() == b"done 1\ndone 2\n"


def test_the_bar_does_not_erase_an_unfinished_line(posse, screen):
    touch(posse, "go-1")
    screen.start("-j1", "--array", "1-2", HELD + " | tr -d '\\n'")
    screen.expect(rb"(?s)done 1.*1/2")
    touch(posse, "go")
    assert screen.final_rows()[:2] == ["done 1", "done 2"]


def test_the_bar_fits_a_narrow_terminal(posse, screen):
    touch(posse, "go-1")
    screen.start("-j1", "--array", "1-2", HELD, columns=20)
    screen.expect(rb"1/2")
    touch(posse, "go")
    screen.final_rows()
    assert max(map(len, re.findall(rb"([^\r\n]*)\x1b\[K", screen.seen))) < 20


def test_the_bar_promises_no_end_while_inputs_still_arrive(posse, screen):
    reader, writer = os.pipe()
    with open(reader) as inputs, open(writer, "wb", buffering=0) as pipe:
        screen.start("true", stdin=inputs)
        pipe.write(b"a\nb\n")
        screen.expect(rb"2/2\+")
        assert b"left" not in screen.seen


@pytest.mark.parametrize(("options", "term"), [(["--quiet"], "xterm"), ([], "dumb")])
def test_there_is_no_bar_if_it_is_unwanted(screen, options, term):
    screen.start(*options, "sleep 0.3; echo done", term=term)
    assert screen.final_rows()[0] == "done"
    assert b"\x1b" not in screen.seen


def test_without_a_terminal_a_good_run_says_one_line(posse):
    result = posse("run", "sleep", ":::", "0.3", "0", env={"TERM": "xterm"})
    assert re.fullmatch(rb"posse: job 1: 2 succeeded in [\w. ]+\n", result.stderr)


def summary_of(result):
    return "posse: job" + result.stderr.decode().rpartition("posse: job")[2]


def test_the_summary_names_failed_tasks_with_reason_and_last_errors(posse):
    script = "case {} in liver) seq 101 110 >&2; exit 7;; heart) kill -KILL $$;; esac"
    summary = summary_of(posse("run", script, ":::", "lung", "liver", "heart", status=1))
    assert "1 succeeded, 2 failed" in summary
    assert re.search(r"task 2 .*liver.* exit code 7\n +\| 108\n +\| 109\n +\| 110\n", summary)
    assert re.search(r"task 3 .*heart.* signal 9", summary)
    assert "lung" not in summary


def test_the_summary_of_many_failures_is_short_and_says_how_to_list_them(posse):
    summary = summary_of(posse("run", "--array", "1-200", "false", status=1))
    assert len(summary.splitlines()) < 20
    assert "190 more: 11-200" in summary
    assert len(lines(paste(posse, summary, "To list them: ").stdout)) == 201


def test_the_summary_passes_no_control_codes_or_endless_lines_on(posse):
    script = "printf '%9000s\\n\\e[2Jlast\\n' x >&2; false # {}"
    summary = summary_of(posse("run", script, ":::", "\x1b[31m" + "y" * 500, status=1))
    assert "last" in summary
    assert "\x1b" not in summary
    assert max(map(len, summary.splitlines())) < 250


def test_the_summary_names_a_task_that_started_twice(posse):
    script = "[ {} = steady -o $POSSE_ATTEMPT = 2 ]"
    summary = summary_of(posse("run", "--retries", 1, script, ":::", "steady", "flaky"))
    assert re.search(r"Started twice.*task 2 .*flaky", summary)
    assert "steady" not in summary


@pytest.mark.parametrize("where", [(), ("--dir", "my state's")])
def test_the_rerun_command_works_when_pasted_in_any_folder(posse, tmp_path, where):
    touch(posse, "bad-b")
    summary = summary_of(posse("run", *where, NOTED, stdin=b"a\nb\nc\n", status=1))
    take_ran(posse)
    remove(posse, "bad-b")
    rerun = paste(posse, summary, "To rerun what did not succeed: ", cwd=tmp_path)
    assert (rerun.returncode, rerun.stdout) == (0, b"ok b\n"), rerun.stderr
    assert take_ran(posse) == ["b"]


def test_the_summary_starts_on_a_line_of_its_own(posse):
    run = posse.start("run", HELD + "; printf unfinished >&2", ":::", "a")
    held_pids(posse, "a")
    touch(posse, "go")
    assert finish(run)[1].startswith("unfinished\nposse: job 1")
