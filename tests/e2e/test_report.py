"""`report` on programs that hang, leak or are healthy. test_crashes.py has those that crash."""

import shlex

import pytest

from harness.checks import wait_until
from harness.debugger import Debugger
from harness.runners import obhead, obhead_error, obhead_json

pytestmark = pytest.mark.interpreters("default")


def kinds_of(answer):
    return [each["kind"] for each in answer["findings"]]


def follow(finding):
    return obhead_json(*shlex.split(finding["next"])[1:])


@pytest.mark.interpreters("2.7", "3.12", "3.14t", "debian")
def test_a_healthy_process_gets_a_few_lines(target):
    answer = target.json("report")
    assert answer["findings"] == [] and answer["complete"]
    text = obhead(target).stdout
    assert text == target.text("report")
    assert "No crash, deadlock or corruption" in text and len(text.splitlines()) <= 4


@pytest.mark.program("troubled_shop")
def test_the_gravest_comes_first_and_each_next_command_answers(target):
    deadlock, holder = target.json("report", status=1)["findings"]
    assert (deadlock["kind"], holder["kind"]) == ("deadlock", "large-holder")
    assert deadlock["members"] == target.json("stack")["deadlocks"][0]["members"]
    assert 'waits for __main__.STOCK, held by "refunds"' in deadlock["evidence"][0]
    assert [each["name"] for each in follow(deadlock)["threads"]] == ["billing"]
    assert holder["summary"].endswith("is held by __main__.RECEIPTS")
    assert holder["bytes"] == follow(holder)["holders"][0]["retained"] > 4000 * 16000


@pytest.mark.parametrize(
    ("state", "kinds"),
    [("c-memory", ["native-memory"]), ("fragmentation", ["fragmentation"])],
)
def test_memory_that_no_object_holds(start, interpreter, state, kinds):
    answer = start(interpreter, "fragmented", state).json("report")
    assert kinds_of(answer) == kinds
    assert follow(answer["findings"][0])["complete"]


def test_a_crowd_behind_one_holder_is_no_alarm(start, interpreter):
    process = start(interpreter, "slow_holder")
    (finding,) = process.json("report")["findings"]
    assert finding["summary"] == '5 threads wait for __main__.LOCK, held by "backup"'
    assert [each["name"] for each in follow(finding)["threads"]] == ["backup"]


def test_a_wait_for_no_particular_child(start, interpreter):
    process = start(interpreter, "reaper")
    wait_until(lambda: (process.json("stack")["threads"][0]["wait"] or {}).get("kind") == "child")
    assert "waits for the end of any child\n" in process.text("report")


def test_corruption_without_a_crash(start, interpreter):
    process = start(interpreter, "planted", extensions=["blunders"])
    (finding,) = process.json("report", status=1)["findings"]
    found = process.json("verify", status=1)["findings"]
    assert finding["summary"] == f"The heap is corrupt in {len(found)} places"


def test_a_part_that_cannot_be_read_does_not_stop_the_others(start, interpreter):
    core = start(interpreter, "troubled_shop").core()
    with core.path.open("r+b") as file:
        file.truncate(core.path.stat().st_size - 8192)
    answer = core.json("report", status=1)
    assert not answer["complete"] and "large-holder" in kinds_of(answer)


def test_children(start, interpreter):
    process = start(interpreter, "troubled_shop")
    (answer,) = process.json("report", "--children", status=1)["processes"]
    assert answer["pid"] == process.pid and kinds_of(answer) == ["deadlock", "large-holder"]
    assert "one target" in obhead_error(process, process, "--children")


@pytest.mark.needs_dwarf
@pytest.mark.interpreters("debian")
def test_in_gdb_at_a_fault(start, interpreter, tmp_path):
    process = start(interpreter, "mishap", "raise_and_fault", extensions=["mishaps"])
    with Debugger("system", tmp_path) as gdb:
        gdb.open(process)
        process.child.stdin.write(b"\n")
        process.child.stdin.flush()
        assert "SIGSEGV" in gdb("continue")
        answer = gdb("obhead report")
    assert "Null pointer: access to 0x1230 in fault" in answer
    assert "Next: obhead stack --native" in answer
