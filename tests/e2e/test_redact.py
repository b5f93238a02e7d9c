"""With --redact, no command shows a secret, and the names stay."""

import re
from itertools import cycle

import pytest

from harness.checks import check_each
from harness.debugger import Debugger
from harness.questions import commands
from harness.runners import obhead, obhead_error

WORD, NUMBER = "hunter2", 739182645
SECRET = re.compile(
    "|".join([WORD, str(NUMBER), f"{NUMBER:,}", f"{NUMBER:x}", WORD.encode().hex(" ")]),
    re.IGNORECASE,
)
KEYED = f"__main__.table[{NUMBER}]['inner_{WORD}']"
FORMS = [[], ["--json"]]
VALUES = ["table", "materialized", "text", "data", "number", "real", "hostile", "Documented"]

pytestmark = pytest.mark.program("confidential", WORD, str(NUMBER))


def everything_said(words, folder, **options):
    """The exit status, and both outputs with any file that was written."""
    done = obhead(*words, status=range(4), **options)
    said = done.stdout + done.stderr
    for file in folder.iterdir():
        said += file.read_bytes().decode(errors="replace")
        file.unlink()
    return done.returncode, said


def assert_no_secret(said):
    found = SECRET.search(said)
    assert not found, said[max(found.start() - 200, 0) : found.end() + 100]


def every_question(target, folder):
    for command in commands():
        if not command.reads_cores:
            continue
        places = {"NEW": target, "FILE": folder / "written"}
        questions = list(command.questions([KEYED], **places))
        if command.topic == "Objects":
            questions += [command.fullest_question(f"__main__.{v}", **places) for v in VALUES]
        for words in questions:
            yield [command.name, str(target), *words]


def check_every_command(target, folder, forms):
    answered = set()

    def check(words):
        for form in forms():
            status, said = everything_said([*words, *form, "--redact"], folder)
            assert_no_secret(said)
            if status != 2:
                answered.add(words[0])

    check_each({" ".join(words): words for words in every_question(target, folder)}, check)
    assert answered == {command.name for command in commands() if command.reads_cores} - {
        "snapshot"
    }


@pytest.mark.interpreters("default")
@pytest.mark.kinds("core")
def test_every_command(target, tmp_path):
    """Text and JSON take the same strings, so here each question is asked in just one of them."""
    forms = cycle(FORMS)
    check_every_command(target, tmp_path, lambda: [next(forms)])


@pytest.mark.long
@pytest.mark.interpreters("2.7", "3.8", "3.12", "3.14t")
@pytest.mark.kinds("live")
def test_every_command_in_both_forms(target, tmp_path):
    check_every_command(target, tmp_path, lambda: FORMS)


@pytest.mark.interpreters("default")
@pytest.mark.kinds("live")
@pytest.mark.parametrize(
    "words",
    [
        ["info"],
        ["stack", "--locals"],
        ["stack", "--children"],
        ["stack", "--thread=uploads"],
        ["tasks"],
        ["print", "__main__.text", "--full"],
        ["header", "__main__.number"],
        ["type", "__main__.Documented"],
        ["retained", "--limit=0"],
        ["why", KEYED],
        ["waste"],
        ["why", "--dot", KEYED, "--values"],
        ["print", f"__main__.table['absent {WORD}']"],
        ["print", f"__main__.table[{NUMBER}1]"],
        ["print", f"__main__.table['unclosed {WORD}"],
        ["print", "__main__.text", f"surplus='{WORD}'"],
        ["find", "Base", f"--where=label={WORD}"],
        ["query", f"SELECT 1 '{WORD}' '{WORD}'"],
        ["query", f'SELECT attr(1, "a") "{WORD}" "{WORD}"'],
        ["query", f"SELECT 1; SELECT type = '{WORD}' FROM objects LIMIT 1"],
        ["query", "SELECT value(object('__main__.number')) + 0"],
        ["query", "SELECT substr(via, 3) FROM refs WHERE source = object('__main__.table')"],
        ["query", "SELECT type FROM blocks WHERE 0 UNION SELECT value(object('__main__.text'))"],
    ],
    ids=" ".join,
)
def test_a_secret_that_is_otherwise_shown(target, tmp_path, words):
    words = [words[0], target, *words[1:]]
    assert SECRET.search(everything_said(words, tmp_path)[1])
    assert_no_secret(everything_said([*words, "--redact"], tmp_path)[1])


GROWING = """
import sys
import time
import fixture

table = {sys.argv[1]: [], "other": []}
fixture.announce()
for _ in range(2000):
    table[sys.argv[1]].append(b"x" * (len(table) << 15))
    time.sleep(0.01)
"""


@pytest.mark.interpreters("default")
def test_monitor(start, interpreter, tmp_path):
    script = tmp_path / "growing.py"
    script.write_text(GROWING)
    growing = start(interpreter, script, WORD)
    options = ["--count=5", "--every=100ms"]
    assert WORD in growing.text("monitor", *options)
    redacted = growing.text("monitor", *options, "--redact")
    assert "__main__.table[…]" in redacted and WORD not in redacted


@pytest.mark.interpreters("2.7", "default")
@pytest.mark.kinds("core")
def test_names_types_sizes_and_positions_stay(target):
    stack = target.text("stack", "--locals", "--redact")
    assert re.search(r"charge +\S*confidential\.py:\d+", stack)
    for kept in ("MainThread", "billing", "card = <str>", "<__main__.RefusalError>"):
        assert kept in stack
    assert len(target.json("stack", "--redact", "--thread", f"keeper_{WORD}")["threads"]) == 1

    def holders(*options):
        return target.json("retained", *options)["holders"]

    assert [row["retained"] for row in holders("--redact")] == [r["retained"] for r in holders()]
    assert "__main__.table[…][…]" in target.text("why", KEYED, "--redact")
    assert re.search(r"label +<str>", target.text("attrs", "__main__.instance", "--redact"))
    assert re.search(r"ob_refcnt +\d", target.text("header", "__main__.number", "--redact"))
    sql = (
        "SELECT type, count(*), path(address), repr(address) FROM objects"
        " WHERE address = object('__main__.instance')"
    )
    assert target.json("query", sql, "--redact")["rows"] == [
        ["__main__.Base", 1, "__main__.instance", "<redacted>"]
    ]


@pytest.mark.interpreters("default")
@pytest.mark.kinds("live")
def test_what_cannot_be_redacted_is_refused(target, tmp_path):
    file = tmp_path / "written"
    for command, *words in (
        ["snapshot", "-o", file],
        ["monitor", "--snapshot-at=1", "-o", file],
        ["export", "--format=folded", "--values", "-o", file],
        ["print", "__main__.text", "--raw"],
    ):
        assert "--redact" in obhead_error(command, target, *words, "--redact")
    assert not file.exists()


@pytest.mark.interpreters("debian")
@pytest.mark.kinds("core")
def test_in_gdb_after_the_same_question_unredacted(target, tmp_path):
    with Debugger("system", tmp_path) as gdb:
        gdb.open(target)
        for line in ("retained --limit 0", "stack", "locals", "list"):
            gdb("obhead frame 1")
            assert SECRET.search(gdb(f"obhead {line}"))
            assert_no_secret(gdb(f"obhead {line} --redact"))
        assert "--redact" in gdb("obhead watch __main__.instance.label --redact")
