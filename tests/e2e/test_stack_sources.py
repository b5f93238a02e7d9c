"""The source text in `stack`, from files as they are really saved, and from damaged stacks."""

import os
import re
import shlex

import pytest

from harness.checks import check_each
from harness.situations import in_namespaces

pytestmark = pytest.mark.interpreters("default")
EVERY_INTERPRETER = pytest.mark.interpreters.with_args(lambda _: True)

STATEMENT = "fixture.pause()  # café"
PROGRAM = f"import fixture\ndef wait():\n\t{STATEMENT}\nwait()\n"


def innermost(target, *options):
    return target.json("stack", *options)["threads"][0]["frames"][1]


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "an app.py"
    path.write_text(PROGRAM)
    return path


@pytest.mark.parametrize(
    "content",
    [
        PROGRAM.encode("utf-8-sig"),
        PROGRAM.replace("\n", "\r\n").encode(),
        PROGRAM.replace("\n", "\r").encode(),
        ("# -*- coding: latin-1 -*-\n" + PROGRAM).encode("latin-1"),
        ("#!/bin/python\n# vim: fileencoding=cp1252\n" + PROGRAM).encode("cp1252"),
        ("# coding: euc_jp\n" + PROGRAM).encode("euc_jp"),
    ],
    ids=["mark", "crlf", "cr", "latin-1", "cp1252", "euc_jp"],
)
def test_any_encoding_and_line_end(start, interpreter, script, content):
    script.write_bytes(content)
    assert innermost(start(interpreter, script))["source"] == STATEMENT


def test_text_of_a_file_that_has_changed_is_withheld(start, interpreter, script):
    process = start(interpreter, script)
    script.write_text("import os\n" + PROGRAM)
    assert (innermost(process)["line"], innermost(process)["source"]) == (3, None)
    assert process.text("stack").count("(the file has changed)") == 2


@pytest.mark.kinds("live", "gcore")
@pytest.mark.parametrize("keeps_its_time", [False, True], ids=["edited", "installed"])
def test_a_newer_file_that_fits_is_shown_with_a_warning(
    start, interpreter, script, kind, keeps_its_time
):
    def seen(*options):
        frame = innermost(target, *options)
        return frame["source"], frame["source_doubt"]

    target = start(interpreter, script)
    if kind == "gcore":
        target = target.gcore()
    assert seen() == (STATEMENT, None)
    copy = script.with_suffix(".new") if keeps_its_time else script
    copy.write_text(PROGRAM)
    if keeps_its_time:
        os.utime(copy, (1, 1))
        copy.replace(script)
    assert seen() == (STATEMENT, "newer")
    assert "the file is newer" in target.text("stack")
    assert seen("--sysroot", "/") == (STATEMENT, None)


EDITED = """import fixture
def rest(*arguments, **options):
    fixture.pause()
def wait(lock, other):
    other = len(lock)
    rest(lock, 'tea', 500, timeout=2.5)
wait([], None)
"""
EDITS = {
    "a name": ("    rest(", "    nest("),
    "a keyword": ("timeout", "timings"),
    "a string": ("tea", "pie"),
    "an int": ("500", "900"),
    "a float": ("2.5", "3.5"),
    "a comment": ("    rest(", "    # rest("),
    "a line more": ("    other =", "    pass\n    other ="),
    "the module's line": ("wait([], None)", "main([], None)"),
}


@EVERY_INTERPRETER
def test_an_edit_that_moves_no_function_is_noticed(start, interpreter, script):
    """--sysroot takes the file's time out of it, as for an edit that is older than a core."""

    def check(edit):
        script.write_text(EDITED.replace(*edit))
        frames = process.json("stack", "--sysroot", "/")["threads"][0]["frames"][1:]
        assert {(frame["source"], frame["source_doubt"]) for frame in frames} == {(None, "changed")}

    script.write_text(EDITED)
    process = start(interpreter, script)
    assert innermost(process)["source"] == "fixture.pause()"
    check_each(EDITS, check)


@EVERY_INTERPRETER
def test_constants_that_the_compiler_folds_are_no_change(start, interpreter, script):
    call = 'rest(2 ** (10), -(5), ("x", "y")[0], (7,) * 0, ("%s: %s") % (lock, other))'
    script.write_text(EDITED.replace("rest(lock, 'tea', 500, timeout=2.5)", call))
    frames = start(interpreter, script).json("stack")["threads"][0]["frames"]
    assert frames[2]["source"] == call


@EVERY_INTERPRETER
@pytest.mark.parametrize(
    "files",
    [
        pytest.param(["typing.py", "json/*.py", "asyncio/tasks.py", "tokenize.py"], id="some"),
        pytest.param(["[a-s]*.py", "asyncio/*.py"], id="many", marks=pytest.mark.long),
    ],
)
def test_no_line_of_the_library_is_taken_for_changed(start, interpreter, files):
    (thread,) = start(interpreter, "every_line", *files).json("stack")["threads"]
    frames = thread["handling"]["traceback"]
    assert len(frames) > 500
    assert {frame["file"] for frame in frames if frame["source"] is None} == set()


def test_text_comes_from_the_sysroot(start, interpreter, script, tmp_path):
    core = start(interpreter, script).gcore()
    root = tmp_path / "root"
    for file in (script, interpreter.executable.resolve()):
        copy = root / file.relative_to("/")
        copy.parent.mkdir(parents=True)
        copy.write_bytes(file.read_bytes())
    script.write_text(PROGRAM.replace(STATEMENT, "outside()"))
    assert innermost(core, "--sysroot", root)["source"] == STATEMENT


def test_text_comes_from_the_container(start, interpreter, script, tmp_path):
    inside = tmp_path / "inside.py"
    inside.write_text(PROGRAM)
    script.write_text(PROGRAM.replace(STATEMENT, "outside()"))
    mount = shlex.join(["mount", "--bind", str(inside), str(script)])
    process = start(interpreter, script, launcher=in_namespaces("--mount", script=mount))
    assert innermost(process)["source"] == STATEMENT


def test_the_owner_of_a_lock_can_be_found(start, interpreter, script):
    script.write_text(
        "import fixture, threading\n"
        "def hold(lock):\n"
        "    with lock: fixture.pause(threading.get_ident())\n"
        "hold(threading.RLock())\n"
    )
    process = start(interpreter, script)
    text = process.text("stack", "--locals")
    assert f"ident {process.answers}\n" in text
    assert f"owner={process.answers} " in text


def test_only_a_regular_file_is_read(start, interpreter, script):
    process = start(interpreter, script)
    script.unlink()
    os.mkfifo(script)
    assert innermost(process)["source"] is None


@pytest.mark.interpreters("3.7")
def test_a_relative_name_starts_at_the_targets_folder(start, interpreter, script):
    launcher = ["sh", "-c", 'cd "${1%/*}" && exec "$0" "${1##*/}"']
    frame = innermost(start(interpreter, script, launcher=launcher))
    assert (frame["file"], frame["source"]) == ("an app.py", STATEMENT)


def test_a_terminal_does_not_act_on_source_text(start, interpreter, script):
    script.write_text(PROGRAM.replace("café", "\x1b[2J"))
    assert "# \\x1b[2J\n" in start(interpreter, script).text("stack")


LOOPS = """
import sys
import fixture

def innermost():
    fixture.pause([id(sys._getframe(0)), id(sys._getframe(1)), id(sys._getframe(2))])

def middle():
    innermost()

middle()
"""


@pytest.mark.interpreters("2.7", "3.10", "3.13")
@pytest.mark.parametrize("damage", ["circle", "wild"])
def test_a_broken_chain_gives_the_frames_before_the_break(start, interpreter, script, damage):
    script.write_text(LOOPS)
    process = start(interpreter, script)
    frames, link = process.answers, 24  # f_back, or from 3.11 the object's pointer to its frame
    if interpreter.version >= (3, 11):
        frames, link = [process.word(frame + link) for frame in frames], 8
    assert process.word(frames[1] + link) == frames[2]
    with open(f"/proc/{process.pid}/mem", "r+b", buffering=0) as memory:
        memory.seek(frames[1] + link)
        memory.write((frames[0] if damage == "circle" else 0x1230).to_bytes(8, "little"))

    answer = process.json("stack", status=3)
    (thread,) = answer["threads"]
    assert answer["complete"] is False
    assert [frame["function"] for frame in thread["frames"]] == ["pause", "innermost", "middle"]
    assert re.search("circle" if damage == "circle" else "0x12[34]", thread["damage"])
