"""Memory does not grow with the length of an answer, and --limit bounds the work."""

import hashlib
import json

import pytest

from harness.checks import assert_same_text
from harness.places import OBHEAD
from harness.runners import run, sanitizer_environment

pytestmark = [
    pytest.mark.program("long_output"),
    pytest.mark.interpreters("default"),
    pytest.mark.kinds("core"),
]

# Less than the text of `table`, or of all the threads' locals. The core's mapping is not counted.
MEMORY = 48 << 20
# For the heap's index and the stack of each of its workers.
HEAP_MEMORY = 160 << 20


def answer(target, command, *words, memory=MEMORY):
    """ASan cannot start under such a limit."""
    limit = [] if sanitizer_environment() else ["prlimit", f"--data={memory}"]
    return run([*limit, OBHEAD, command, target, *words]).stdout


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_a_long_value_as_text(target):
    text = answer(target, "print", "__main__.table", "--full")
    assert len(text.encode()) > MEMORY
    assert digest(text.removesuffix("\n")) == target.answers["table"]


def test_a_long_value_as_json(target):
    printed = json.loads(answer(target, "print", "__main__.table", "--full", "--json"))
    assert digest(printed["object"]["repr"]) == target.answers["table"]


def test_a_long_value_stands_under_its_row(target):
    lines = answer(target, "attrs", "__main__.box", "--full").splitlines()[2:]
    assert [line.split(None, 1)[0] for line in lines] == ["NAME", "before", "table", "=", "after"]
    assert digest(lines[3].removeprefix("  = ")) == target.answers["table"]


def test_damage_is_marked_after_text_that_has_left(target):
    printed = target.json("print", "__main__.miscounted", "--full", status=3)
    start, marker = printed["object"]["repr"].split("… ")
    assert_same_text(start + "}", target.answers["miscounted"])
    assert marker == f"<damaged dict at {printed['object']['address']}>"


@pytest.mark.parametrize("name", ["text", "latin"])
def test_long_raw_text(target, name):
    words = ("print", f"__main__.{name}", "--raw")
    assert_same_text(target.text(*words), target.answers[name])
    assert_same_text(target.json(*words)["content"], target.answers[name])


def test_long_raw_bytes(target):
    words = ("print", "__main__.binary", "--raw")
    assert_same_text(target.text(*words), target.answers["text"] + "\udcff")
    assert_same_text(target.json(*words)["content"], target.answers["text"] + "\\xff")


def test_the_locals_of_all_threads(target):
    lines = answer(target, "stack", "--locals", "--full").splitlines()
    values = sorted(line.split(" = ")[1] for line in lines if "arg  request = " in line)
    numbers = sorted(map(str, range(target.answers["threads"])))
    assert sum(len(line.encode()) for line in lines) > MEMORY
    assert list(map(digest, values)) == [digest(f"[{n}, {target.answers['row']}]") for n in numbers]


def test_only_the_tasks_within_the_limit_are_rendered(target):
    # The first is the task that made the others, and is running.
    words = ("tasks", "--locals", "--full", "--limit=2")
    request = f"{{'id': 0, 'row': {target.answers['row']}}}"
    left_out = target.answers["tasks"] - 1
    text = answer(target, *words)
    assert (text.count("request = "), text.count(f"request = {request}\n")) == (1, 1)
    assert text.endswith(f"{left_out} more rows; --limit 0 shows all\n")

    listed = json.loads(answer(target, *words, "--json"))
    assert listed["tasks_omitted"] == left_out
    assert listed["tasks"][1]["frames"][-1]["locals"]["request"]["repr"] == request


@pytest.mark.parametrize("command", ["stack", "tasks"])
def test_a_limit_gives_the_start_of_the_whole_list(target, command):
    key = "threads" if command == "stack" else command
    whole = target.json(command, "--locals")[key]
    assert target.json(command, "--locals", "--limit=3")[key] == whole[:3]


def test_millions_of_referrers(target):
    words = ("referrers", "__main__.popular", "--json", "--limit=5")
    listed = json.loads(answer(target, *words, memory=HEAP_MEMORY))
    # The module holds it too.
    assert listed["referrers_omitted"] == target.answers["references"] + 1 - 5
    assert listed["unexplained"] == 0
    indexes = [row["via"] for row in listed["referrers"] if row["object"]["type"] == "list"]
    assert indexes in ([f"[{index}]" for index in range(count)] for count in (4, 5))


def test_owners_are_found_in_every_batch_of_referrers(target):
    rows = target.json("referrers", "__main__.attribute")["referrers"]
    owners = sorted(int(row["object"]["address"], 16) for row in rows if row["via"] == ".held")
    assert digest(" ".join(map(hex, owners))) == target.answers["owners"]
