"""Each of these gets exit status 2 and a message, or output that is safe to show."""

import os
import subprocess
import sys
import unicodedata
from contextlib import contextmanager

import pytest

from harness.checks import check_each
from harness.places import OBHEAD
from harness.runners import obhead_error, run

pytestmark = pytest.mark.program("awkward")
COMMANDS = ["print", "header", "attrs"]


def assert_cause_and_remedy(message, *causes):
    cause, _, remedy = message.partition("; ")
    assert remedy.strip(), f"no remedy in {message!r}"
    assert any(word in cause.lower() for word in causes), message


def controls_in(text):
    return {c for c in text if unicodedata.category(c) in ("Cc", "Cf") and c != "\n"}


@contextmanager
def running(*command):
    """A process that has said something, and that then waits for input."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        yield child


@pytest.mark.kinds("live", "core")
def test_address_without_an_object(target):
    def check(address):
        assert_cause_and_remedy(target.error("print", address), address)

    check_each(target.answers["no object"], check)


@pytest.mark.kinds("core")
def test_freed_object(target):
    def check(address):
        assert_cause_and_remedy(target.error("print", address), address)

    check_each(target.answers["freed"], check)


@pytest.mark.interpreters("2.7", "3.12", "3.14t")
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_refuses_alike(target, command):
    target.error(command, target.answers["no object"]["noise"])
    assert "freed" in target.error(command, target.answers["freed"]["instance"], "--json")


@pytest.mark.kinds("live")
def test_controls_never_reach_the_terminal(target):
    for command in COMMANDS:
        for path in ("__main__.unsafe", "__main__.unsafe_class"):
            text = target.text(command, path)
            assert "\\x1b[2J\\r\\n" in text
            assert not controls_in(text)
    assert not controls_in(target.error("print", "__main__.unsafe.absent"))
    assert not controls_in(target.error("print", "__main__.\x1b[2J"))


@pytest.mark.kinds("live")
def test_controls_survive_in_json(target):
    controls = target.answers["controls"]
    answer = target.json("attrs", "__main__.unsafe")
    assert answer["object"]["type"] == f"__main__.Class{controls}"
    assert [row["name"] for row in answer["attributes"]] == [f"name{controls}", f"shared{controls}"]


def test_process_that_is_not_python():
    with running("sh", "-c", "echo; read line") as shell:
        assert_cause_and_remedy(obhead_error("info", shell.pid), "python")


def test_process_that_has_exited():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert_cause_and_remedy(obhead_error("info", child.pid), "exited", "zombie")
    assert_cause_and_remedy(obhead_error("info", child.pid), "no process", "no such process")


def test_process_that_may_not_be_read():
    undumpable = (
        "import ctypes, sys; ctypes.CDLL(None).prctl(4, 0); print(flush=True); sys.stdin.read()"
    )
    unprivileged = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    with running(sys.executable, "-c", undumpable) as child:
        message = run([*unprivileged, OBHEAD, "info", child.pid], status=2).stderr
    # Only for root is the missing capability the cause; other users never have it.
    causes = ("permi", "allowed", "may not") if unprivileged else ["not dumpable"]
    assert_cause_and_remedy(message, *causes)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda path: None, id="absent"),
        pytest.param(lambda path: path.touch(), id="empty"),
        pytest.param(lambda path: path.write_text("Traceback\n" * 99), id="text"),
        pytest.param(lambda path: path.write_bytes(b"\x7fELF\2\1\1"), id="start of an ELF file"),
        pytest.param(lambda path: path.symlink_to(sys.executable), id="executable"),
        pytest.param(lambda path: path.mkdir(), id="folder"),
        pytest.param(os.mkfifo, id="fifo"),
    ],
)
def test_file_that_is_no_core(tmp_path, make):
    make(tmp_path / "given")
    assert_cause_and_remedy(obhead_error("info", tmp_path / "given", timeout=20), "given")
