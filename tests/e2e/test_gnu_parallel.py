"""The same words, given to Posse and to GNU parallel, must print the same bytes."""

import random
import subprocess

import pytest
from harness import PATIENCE_S

MODIFIERS = ["", ".", "/", "//", "/."]
ODD_PATHS = [
    *("plain", "a.txt", "data/a.fq.gz", "/abs/b.c", "/top.x", "./here.x", "../up", "dir.d/file"),
    *(".bashrc", "dir/.hidden", "dir/", "dir.d/", "a//b.c", "/", ".", "..", "end.", "a..b"),
    *("two words/x y.z w", "caf\u00e9/\u00e9t\u00e9.\u00e9", "it's.$HOME", "*.[ch]", "-n.x", ""),
]


@pytest.fixture
def agree(posse, tmp_path):
    def check(options, command, sources=(), stdin=None):
        theirs = subprocess.run(
            # With --quote, parallel too keeps each word of the command as one argument.
            ["parallel", "--plain", "--will-cite", "--quote", "-k", *options, *command, *sources],
            cwd=posse.work,
            env=posse.env | {"PARALLEL_HOME": str(tmp_path), "PARALLEL_SHELL": "/bin/sh"},
            input=stdin or b"",
            capture_output=True,
            timeout=PATIENCE_S,
            check=True,
        )
        ours = posse("run", "--quiet", "-k", *options, *command, *sources, stdin=stdin)
        assert theirs.stdout
        assert ours.stdout == theirs.stdout, (options, command, sources)
        return ours, theirs

    return check


def show(*words):
    return ["printf", "<%s>\\n", *words]


@pytest.mark.parametrize(
    "sources",
    [
        "::: a b ::: 1 2 3",
        "::: a b ::: 1 2 ::: x y",
        "::: a b :::+ 1 2",
        "::: a b :::+ 1 2 ::: x y",
        "::: x y ::: a b :::+ 1 2 :::+ p q",
        ":::: letters digits",
        ":::: letters ::::+ digits",
        "::: x y ::::+ letters :::: digits",
        "::: a a ::: a a",
    ],
)
def test_sources_combine_alike(posse, agree, sources):
    (posse.work / "letters").write_text("a\nb c\n")
    (posse.work / "digits").write_text("1\n2")
    agree([], show(), sources.split())


def test_modifiers_cut_odd_paths_alike(agree):
    agree([], show(*(f"[{{{modifier}}}]" for modifier in MODIFIERS)), [":::", *ODD_PATHS])


def test_positions_take_modifiers_alike(agree):
    words = [f"[{{{at}{modifier}}}]" for at in (1, 2, -1, -2) for modifier in MODIFIERS]
    agree([], show(*words), [":::", *ODD_PATHS[:8], ":::+", *ODD_PATHS[8:16]])


def test_a_placeholder_for_all_sources_spreads_alike(agree):
    agree([], show("x{}y", "{/.}"), [":::", "d/a.b", ":::", "c d.e"])


def test_task_numbers_agree_and_count_as_a_placeholder(agree):
    agree([], show("{#}"), [":::", "a", "b", ":::", "c", "d"])


def test_standard_input_is_split_alike(agree):
    agree([], show("[{}]"), stdin=b"a\n b\n\nc\td\n\\e\n'f'")


def test_nul_separated_input_is_split_alike(agree):
    agree(["-0"], show("[{}]", "[{/}]"), stdin=b"a\nb\0\0d/c\r\n\0last")


def test_order_is_kept_alike_when_the_first_task_ends_last(posse, agree):
    script = 'if [ "$1" = 1 ]; then until rm 3 2>&-; do sleep 0.01; done; else : > $1; fi; echo $1'
    agree(["-j3"], ["sh", "-c", script, "sh"], [":::", "1", "2", "3"])


def test_tags_agree_on_both_streams(agree):
    script = "printf 'one\\n\\nthree\\n'; echo warning >&2"
    ours, theirs = agree(["--tag"], ["sh", "-c", script], [":::", "a", "b c", ":::", "1", "2"])
    assert ours.stderr == theirs.stderr


def test_tags_agree_on_unfinished_lines_and_silent_tasks(agree):
    agree(["--tag"], ["printf", "{}"], [":::", "a", "", "b\\nc"])


def test_tags_agree_on_carriage_returns(agree):
    agree(["--tag"], ["printf", "10%%\\r99%%\\rdone {}\\nend\\n"], [":::", "a"])


def random_case(rng):
    def value():
        return "".join(rng.choices([*"ab./. '$*\\\u00e9", "//", ".gz"], k=rng.randint(1, 7)))

    sources, length = [], 0
    count = rng.randint(1, 3)
    for index in range(count):
        linked = index > 0 and rng.random() < 0.4
        length = length if linked else rng.randint(1, 3)
        sources += [":::+" if linked else ":::", *(value() for _ in range(length))]

    def word():
        at = rng.choice(["", rng.randint(1, count), -rng.randint(1, count)])
        return rng.choice(["[{#}]", *(f"[{{{at}{modifier}}}]" for modifier in MODIFIERS)])

    words = [word() for _ in range(rng.randint(0, 4))]
    return rng.choice([[], ["--tag"]]), show(*words), sources


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 200), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_random_commands_agree(agree, seeds):
    for seed in seeds:
        agree(*random_case(random.Random(seed)))
