"""`posse results` turns a sweep into one table."""

import csv
import io

from everyday import HELD, finish, lines, touch


def sheet(posse, job=1):
    text = posse("results", job, "--csv").stdout.decode()
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    assert len(set(header)) == len(header)
    return [dict(zip(header, row, strict=True)) for row in rows]


def pick(rows, *names):
    return [tuple(row.get(name) for name in names) for row in rows]


def test_a_sweep_becomes_one_table_in_which_failed_tasks_keep_their_rows(posse):
    (posse.work / "sweep.csv").write_text("model,rate\nsmall,0.10\nbroken,1\nlarge,2e-3\n")
    script = """echo training; [ {model} != broken ] && printf '{"loss": %s}\\n' {rate}"""
    posse("run", "--table", "sweep.csv", script, status=1)
    assert pick(sheet(posse), "task", "model", "rate", "state", "exit_code", "loss") == [
        ("1", "small", "0.10", "succeeded", "0", "0.10"),
        ("2", "broken", "1", "failed", "1", ""),
        ("3", "large", "2e-3", "succeeded", "0", "2e-3"),
    ]
    rows = posse.rows("results", 1)
    assert pick(rows, "model", "loss") == [("small", 0.1), ("broken", None), ("large", 0.002)]
    assert rows[1]["output"] == "training\n"
    header, *table = lines(posse("results", 1).stdout)
    assert [row[header.index("loss") :][:4].strip() for row in table] == ["0.10", "", "2e-3"]


def test_plain_output_survives_the_csv(posse):
    values = ["one", 'a, "b"', "two\nlines", "", "caf\u00e9"]
    posse("run", "echo", ":::", *values)
    assert pick(sheet(posse), "input", "output") == [(value, value) for value in values]


def test_each_source_has_a_column(posse):
    posse("run", "true", ":::", "a", "b", ":::", "1")
    assert pick(sheet(posse), "input1", "input2") == [("a", "1"), ("b", "1")]
    assert pick(posse.rows("results", 1), "inputs") == [(["a", "1"],), (["b", "1"],)]


def test_the_keys_of_all_tasks_become_columns(posse):
    outputs = ['{"a": 1}', '{\n "b": {"c": true},\n "d": [1, 2]\n}', '{"a": NaN}', '{"a": ', "[1]"]
    posse("run", "echo", ":::", *outputs)
    assert pick(sheet(posse), "a", "b.c", "d", "output") == [
        ("1", "", "", ""),
        ("", "true", "[1,2]", ""),
        ("NaN", "", "", ""),
        ("", "", "", '{"a": '),
        ("", "", "", "[1]"),
    ]
    assert pick(posse.rows("results", 1), "b.c", "d")[1] == (True, [1, 2])


def test_no_column_hides_another_of_the_same_name(posse):
    printed = '{"state": "solid", "k": 9, "task": "fit", "output": "x"}'
    posse("run", "--table", "-", f"echo '{printed}' # {{}}", stdin=b"state,k\nOhio,1\n")
    names = ("state", "input.state", "output.state", "k", "output.k", "task", "output.task")
    assert pick(sheet(posse), *names) == [("succeeded", "Ohio", "solid", "1", "9", "1", "fit")]
    assert pick(posse.rows("results", 1), *names) == [
        ("succeeded", "Ohio", "solid", "1", 9, 1, "fit")
    ]


def test_the_csv_holds_no_formulas_but_keeps_negative_numbers(posse):
    posse("run", "echo", ":::", "=1+1", "@SUM(A1)", "+x", "-3.5e2", '{"=key": "=2"}')
    rows = sheet(posse)
    cells = ["'=1+1", "'@SUM(A1)", "'+x", "-3.5e2"]
    assert pick(rows[:4], "input", "output") == [(cell, cell) for cell in cells]
    assert rows[4]["'=key"] == "'=2"
    assert posse.rows("results", 1)[0]["output"] == "=1+1\n"


def test_time_and_memory_are_each_tasks_own(posse):
    script = "sleep {1}; dd if=/dev/zero of=/dev/null bs={2} count=1"
    posse("run", "-j1", script, ":::", "0.2", "0", ":::+", "128M", "1")
    large, small = posse.rows("results", 1)
    assert large["seconds"] >= 0.2
    assert large["memory_bytes"] >= 128 << 20 > small["memory_bytes"] > 0


def test_long_output_is_pointed_to_and_still_gives_columns(posse):
    posse("run", """seq 500000; echo '{"last": 1}'""")
    (row,) = sheet(posse)
    assert row["last"] == "1"
    assert "posse log 1.1" in posse.rows("results", 1)[0]["output"]


def test_a_retried_task_has_one_row_with_its_last_result(posse):
    script = """echo '{"try":' $POSSE_ATTEMPT '}'; [ $POSSE_ATTEMPT = 2 ]"""
    posse("run", "--retries", 1, script)
    assert pick(sheet(posse), "state", "try") == [("succeeded", "2")]


def test_unfinished_tasks_have_rows_during_a_run(posse):
    touch(posse, "go-a")
    run = posse.start("run", "-j1", HELD, ":::", *"abc")
    posse.wait_for_tasks(succeeded=1, running=1)
    assert pick(sheet(posse), "input", "state", "output") == [
        ("a", "succeeded", "done a"),
        ("b", "running", ""),
        ("c", "waiting", ""),
    ]
    assert pick(posse.rows("results", 1), "seconds")[1:] == [(None,), (None,)]
    touch(posse, "go")
    finish(run)
