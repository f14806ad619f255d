"""Any input reaches the program unchanged, and none runs as code."""

import pytest

AWKWARD = [
    b"",
    b" ",
    b"  two  words ",
    b"'",
    b'"',
    b"\\",
    b"ends in \\",
    b"\n",
    b"ends in newlines\n\n",
    b"a\r\n",
    b"\t",
    b"$(touch hacked)",
    b"`touch hacked`",
    b"'; touch hacked; '",
    b'"; touch hacked; "',
    b"a[$(touch hacked)]",
    b"\ntouch hacked\n",
    b"$HOME ${HOME} ~ !! *",
    b"*",
    b"{a,b}",
    b"{} {1} {#} {{}}",
    b"-n",
    b"--",
    b"--help",
    b"-",
    b"%s%n",
    b"#",
    b"a=b",
    b"\xef\xbb\xbfmark",
    "é 日本語 🙂".encode(),
    b"\xc3\x28\xed\xa0\x80",
    bytes(range(1, 256)),
    b"long" * 20_000,
]
EACH_BYTE = [bytes([byte]) for byte in range(1, 256)]

# Each prints its one argument between brackets and then a NUL, so a split or a loss shows.
FORMS = {
    "direct": ["printf", r"<%s>\0", "{}"],
    "appended": ["printf", r"<%s>\0"],
    "within-a-word": ["printf", r"%s\0", "<{}>"],
    "bare": [r"printf '<%s>\0' {}"],
    "appended-to-a-script": [r"printf '<%s>\0'"],
    "double-quoted": [r'''printf '%s\0' "<{}>"'''],
    "single-quoted": [r"printf '%s\0' '<{}>'"],
    "dollar-quoted": [r"printf '%s\0' $'<{}>'"],
    "assigned": [r'''x={}; printf '<%s>\0' "$x"'''],
    "substituted": [r'''printf '%s\0' "$(printf '<%s>' {})"'''],
    "sh-c": ["sh", "-c", r"printf '<%s>\0' {}"],
    "sh-c-double-quoted": ["sh", "-c", r'''printf '%s\0' "<{}>"'''],
    "bash-c-single-quoted": ["bash", "-c", r"printf '%s\0' '<{}>'"],
    "sh-c-argument": ["sh", "-c", r'''printf '<%s>\0' "$1"''', "sh", "{}"],
    "sh-c-in-a-script": [r'''sh -c "printf '<%s>\0' {}"'''],
}


def run_with(posse, source, words, inputs, *options, **more):
    if source == "arguments":
        return posse("run", "-k", *options, "--", *words, ":::", *inputs, **more)
    stdin = b"".join(value + b"\0" for value in inputs)
    return posse("run", "-k", "-0", *options, "--", *words, stdin=stdin, **more)


def check(posse, output, inputs):
    assert output.split(b"\0") == [*(b"<" + value + b">" for value in inputs), b""]
    assert not (posse.work / "hacked").exists()


@pytest.mark.parametrize("source", ["arguments", "null"])
@pytest.mark.parametrize("form", FORMS)
def test_awkward_inputs_arrive_unchanged(posse, form, source):
    check(posse, run_with(posse, source, FORMS[form], AWKWARD).stdout, AWKWARD)


@pytest.mark.parametrize(
    ("form", "source", "locale"),
    [
        ("direct", "arguments", "C.UTF-8"),
        ("direct", "null", "C"),
        ("bare", "null", "C.UTF-8"),
        ("single-quoted", "arguments", "C"),
        ("sh-c", "null", "C.UTF-8"),
    ],
)
def test_every_byte_but_nul_arrives_unchanged(posse, form, source, locale):
    result = run_with(posse, source, FORMS[form], EACH_BYTE, env={"LC_ALL": locale})
    check(posse, result.stdout, EACH_BYTE)


@pytest.mark.parametrize("again", ["retry", "resume"])
def test_inputs_come_back_unchanged_from_the_store(posse, again):
    words = [r"[ -e gate ] && printf '<%s>\0' {}"]
    run_with(posse, "null", words, AWKWARD, status=1)
    (posse.work / "gate").touch()
    if again == "retry":
        result = posse("retry", 1)
    else:
        result = run_with(posse, "arguments", words, AWKWARD, "--resume")
    check(posse, result.stdout, AWKWARD)
    assert posse.status()["tasks"]["total"] == len(AWKWARD)


def test_empty_and_odd_words_of_the_command_arrive_unchanged(posse):
    words = [b"", b"a b", b"$(touch hacked)", b">", b"\xff\n", b"-j"]
    check(posse, posse("run", "printf", r"<%s>\0", *words).stdout, words)


def test_an_input_too_long_for_an_argument_is_refused_and_never_cut(posse):
    result = run_with(posse, "null", FORMS["direct"], [b"a", b"x" * 200_000], status=2)
    check(posse, result.stdout, [b"a"])
    assert b"input 2: longer than" in result.stderr


def test_a_word_that_an_input_makes_too_long_fails_its_task_alone(posse):
    inputs = [b"a", b"x" * 100_000, b"b"]
    result = run_with(posse, "null", ["printf", r"<%s>\0%.0s", "{}", "{}{}"], inputs, status=1)
    check(posse, result.stdout, [b"a", b"b"])
    assert "too long" in posse.rows("tasks", "1.2")[0]["reason"]
    assert len(result.stderr) < 1000


def test_a_nul_in_a_line_is_never_cut_off_in_silence(posse):
    result = posse("run", "echo", stdin=b"a\0b\n", status=2)
    assert result.stdout == b""
    assert b"-0" in result.stderr


def test_messages_about_a_failed_input_cannot_drive_the_terminal(posse):
    result = posse("run", "echo {} >&2; false", ":::", b"\x1b[2J\x07", status=1)
    summary = result.stderr[result.stderr.index(b"posse: job") :]
    assert b"\x1b" not in summary + posse("tasks", 1).stdout + posse("status", 1).stdout
