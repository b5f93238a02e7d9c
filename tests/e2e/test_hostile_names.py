"""Names from the target are only text, in every command."""

import ctypes
import json
import os
import select
import shutil
from contextlib import contextmanager

import pytest

from harness.checks import assert_plain_text, check_each
from harness.questions import commands
from harness.runners import obhead

pytestmark = [pytest.mark.program("menagerie"), pytest.mark.kinds("core")]

IN_OPEN = 0x20

# Each tells a name of the menagerie's at least once.
NAMERS = {"print", "header", "attrs", "type", "lookup", "stack", "heap", "referrers", "why"}


@pytest.mark.interpreters("2.7", "3.13")
def test_escaped_in_text_and_valid_in_json(target, tmp_path):
    specimens = target.answers["specimens"]
    objects = [specimens[name] for name in ("hostile", "hostile_module", "hostile_text")]
    escaped, kept = set(), set()

    def check(words):
        text = obhead(*words, "--limit=0", status=range(3))
        assert_plain_text(text.stdout + text.stderr)
        assert "\nforged line" not in text.stdout + text.stderr
        if "\\x1b[2J" in text.stdout:
            escaped.add(words[0])
        if text.returncode != 2:
            answer = obhead(*words, "--json", status=text.returncode).stdout
            assert_plain_text(answer)
            # This also fails on a lone surrogate, which many parsers refuse.
            if b"\\u001b[2J" in json.dumps(json.loads(answer), ensure_ascii=False).encode():
                kept.add(words[0])

    cases = [
        [command.name, str(target), *words]
        for command in commands()
        if command.reads_cores
        for words in command.questions(objects, NEW=target, FILE=tmp_path / "written")
        if "--raw" not in words  # which asks for the bytes themselves, unless on a terminal
    ]
    check_each({" ".join(words): words for words in cases}, check)
    assert escaped >= NAMERS and kept >= NAMERS


NAMED = """
import sys
import fixture
exec(compile("fixture.pause()", sys.argv[1], "exec"))
"""


@pytest.fixture
def source_in(start, interpreter, tmp_path):
    """The line that `stack` shows for code that claims to be from the file."""
    script = tmp_path / "named.py"
    script.write_text(NAMED)

    def source_in(path, *options):
        frames = start(interpreter, script, path).json("stack", *options, timeout=20)["threads"]
        assert frames[0]["frames"][1]["file"] == str(path)
        return frames[0]["frames"][1]["source"]

    return source_in


@contextmanager
def watching_opens(path):
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init(), "rb") as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(path), IN_OPEN) >= 0
        yield lambda: bool(select.select([events], [], [], 0)[0])


@pytest.mark.interpreters("default")
def test_a_source_file_is_no_fifo_or_device(source_in, tmp_path):
    fifo, link = tmp_path / "fifo", tmp_path / "link"
    os.mkfifo(fifo)
    link.symlink_to(fifo)
    with watching_opens(fifo) as was_opened:
        assert [source_in(path) for path in (fifo, link, "/dev/zero", tmp_path)] == [None] * 4
        assert not was_opened()
        os.close(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK))
        assert was_opened()


@pytest.mark.interpreters("default")
def test_a_source_file_lies_within_the_sysroot(source_in, interpreter, tmp_path):
    root, secret = tmp_path / "root", tmp_path / "secret.py"
    executable = root / interpreter.executable.resolve().relative_to("/")
    executable.parent.mkdir(parents=True)
    shutil.copy(interpreter.executable, executable)
    secret.write_text("fixture.pause()  # outside\n")
    (root / "own.py").write_text("fixture.pause()  # inside\n")
    (root / "absolute.py").symlink_to(secret)
    (root / "relative.py").symlink_to("../secret.py")
    (root / "folder").symlink_to("..")

    assert source_in(secret) == "fixture.pause()  # outside"
    assert source_in("/own.py", "--sysroot", root) == "fixture.pause()  # inside"
    ways_out = [secret, "/../secret.py", "/absolute.py", "/relative.py", "/folder/secret.py"]
    for path in [*ways_out, "../" * 9 + str(secret)]:
        assert source_in(path, "--sysroot", root) is None, path
