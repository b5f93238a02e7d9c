"""The command line itself: words, help, and how an answer reaches a pipe or a terminal."""

import fcntl
import json
import os
import pty
import re
import select
import shlex
import struct
import subprocess
import termios

import pytest

from harness.places import OBHEAD
from harness.runners import TIMEOUT_SECONDS, obhead, obhead_error, obhead_json, run

pytestmark = [pytest.mark.interpreters("default"), pytest.mark.kinds("live")]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("", "no command"),
        ("atrs 1 x", "did you mean 'attrs'"),
        ("4711 stack", "as in 'obhead stack 4711'"),
        ("xyzzy", "obhead help"),
        ("help gdb", "starts GDB"),
        ("info", "no process id or core file"),
        ("attrs 1", "usage: obhead attrs TARGET OBJECT"),
        ("info 1 extra", "too many: extra"),
        ("info 1 --jsno", "did you mean --json"),
        ("info 1 -json", "did you mean --json"),
        ("info 1 -z", "no option -z"),
        ("info 1 --json=yes", "takes no value"),
        ("info 1 --limit", "needs a value"),
        ("info 1 --limit -1", "whole number"),
        ("info 1 --limit=99999999999999999999", "whole number"),
        ("info 1 --color blue", "auto, always or never"),
        ("info 1 --color 'auto|always'", "auto, always or never"),
        ("export 1 -o x", "--format is missing; write --format heapsnapshot|folded"),
        ("snapshot 1", "--output is missing; write -o FILE"),
        ("lookup 1 x", "usage: obhead lookup TARGET OBJECT NAME"),
        ("layout", "usage: obhead layout BINARY [STRUCT...]"),
        ("info --pid x", "not a process id"),
        ("info 0", "not a process id"),
        ("info 4294967297", "not a process id"),
        ("up", "only in GDB"),
        ("info -- --json", "--json"),
        ("'\033[2J\n'", "\\x1b[2J\\n"),
    ],
)
def test_bad_usage_gets_one_line(words, said):
    message = obhead_error(*shlex.split(words))
    assert said in message
    assert message.startswith("obhead: ") and message.count("\n") == 1


def test_version():
    assert obhead("--version").stdout == f"obhead {obhead_json('--version')['version']}\n"


def test_every_command_has_help_with_examples():
    overview = obhead("--help").stdout
    for name in (command["name"] for command in obhead_json("help")["commands"]):
        text = obhead(name, "--help").stdout
        assert f"\n  {name} " in overview
        assert text == obhead("help", name).stdout
        assert f"obhead {name} " in text.partition("Examples:")[2]


def test_digits_that_also_name_a_file(target, tmp_path):
    (tmp_path / str(target.pid)).touch()
    message = target.error("info", cwd=tmp_path)
    assert f"--pid {target.pid}" in message and f"./{target.pid}" in message
    answer = obhead_json("print", "__main__.order.id", f"--pid={target.pid}", cwd=tmp_path)
    assert answer["object"]["repr"] == "1042"


def test_limit(target):
    whole = target.json("attrs", "__main__.order")
    cut = target.json("attrs", "__main__.order", "--limit", 2)
    left_out = len(whole["attributes"]) - 2
    assert (cut["attributes"], cut["attributes_omitted"]) == (whole["attributes"][:2], left_out)
    assert whole["complete"] and cut["complete"]
    text = target.text("attrs", "__main__.order", "--limit=2")
    assert f"{left_out} more rows; --limit 0 shows all" in text


def in_terminal(*words, columns, status=0, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    settings = {**os.environ, "TERM": "xterm", **environment}
    command = [OBHEAD, *map(str, words)]
    stdout, stderr = (None, theirs) if status else (theirs, None)
    done = subprocess.run(command, stdout=stdout, stderr=stderr, env=settings, check=False)
    assert done.returncode == status
    os.write(theirs, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return shown[:-1].decode().replace("\r\n", "\n")


def test_terminal_gets_colour_and_a_table_that_fits(target):
    words = "attrs", target, "__main__.order"
    plain = in_terminal(*words, columns=76, NO_COLOR="1", LC_ALL="C")
    coloured = in_terminal(*words, columns=76)
    assert "\033" in coloured and re.sub(r"\033\[\d*m", "", coloured) == plain
    assert in_terminal(*words, "--color=never", columns=76) == plain
    assert "inline [0]" in plain
    assert "…" in plain and max(map(len, plain.splitlines())) <= 76


@pytest.mark.program("holders")
def test_values_keep_their_room_in_a_terminal(target):
    def attrs(columns):
        return in_terminal("attrs", target, "__main__.LastValues", columns=columns, NO_COLOR="1")

    assert "<method 'setdefault' of" in attrs(80) and max(map(len, attrs(80).splitlines())) <= 80
    assert " AT\n" in attrs(120) and " AT\n" not in attrs(70)


@pytest.mark.program("holders")
def test_merged_paths_go_on_under_their_start_in_a_terminal(target):
    words = "why", target, "--type", "Callback"
    shown = in_terminal(*words, columns=50, NO_COLOR="1")
    assert max(map(len, shown.splitlines())) <= 50
    assert shown.replace("\n" + " " * 20 + ".", ".") == obhead(*words).stdout != shown


def test_prose_breaks_between_words_in_a_terminal(target):
    words = "lookup", target, "__main__.order", "discount"
    shown = in_terminal(*words, columns=50, NO_COLOR="1")
    piped = obhead(*words).stdout
    assert max(map(len, shown.splitlines())) <= 50 < max(map(len, piped.splitlines()))
    assert shown.split() == piped.split()
    assert re.sub(r"\033\[\d*m", "", in_terminal(*words, columns=50)) == shown


def test_a_message_breaks_between_words_in_a_terminal():
    shown = in_terminal("stack", columns=50, status=2)
    assert max(map(len, shown.splitlines())) <= 50
    assert shown.split() == obhead_error("stack").split()


def test_help_fits_in_80_columns():
    for words in [[], *([listed["name"]] for listed in obhead_json("help")["commands"])]:
        assert max(map(len, obhead("help", *words).stdout.splitlines())) <= 80, words


def test_pipe_gets_whole_plain_lines(target):
    text = target.text("attrs", "__main__.order", environment={"COLUMNS": "40"})
    assert "'scones': 6.25" in text
    assert not re.search("\033| \n", text)
    assert "\033" in target.text("attrs", "__main__.order", "--color", "always")


def test_a_failed_write_is_an_error():
    done = run(["sh", "-c", '"$0" help > /dev/full', OBHEAD], status=2)
    assert "No space left" in done.stderr


def test_a_blocked_pipe_holds_no_process(interpreter, start):
    process = start(interpreter, "debuggee", extensions=["landmarks"])
    words = [OBHEAD, "print", str(process), "__main__.numbers", "--full", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as reader:
        assert select.select([reader.stdout], [], [], TIMEOUT_SECONDS)[0]
        assert reader.poll() is None
        assert process.status()["TracerPid"] == "0"
        assert json.load(reader.stdout)["object"]["repr"].endswith("99999]")
