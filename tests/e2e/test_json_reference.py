"""docs/json.md has every key that a command gives, and no other."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass

import pytest

from harness import shapes
from harness.debugger import Debugger
from harness.places import ROOT
from harness.questions import commands
from harness.runners import obhead, obhead_json

pytestmark = [pytest.mark.interpreters("default"), pytest.mark.needs_dwarf]

LINK = re.compile(r"\]\(#([\w-]+)\)")


@dataclass
class Key:
    section: str  # the anchor of the table that has it
    record: str | None  # the anchor of its value's keys
    is_map: bool
    is_optional: bool


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def read_reference():
    """The keys under each anchor. A heading that names several commands serves each."""
    records = {}
    for part in re.split(r"^#+ ", (ROOT / "docs/json.md").read_text(), flags=re.M)[1:]:
        heading, _, body = part.partition("\n")
        keys = {}
        if inherited := re.search(r"^Has the keys of .*", body, re.M):
            keys |= records[LINK.search(inherited[0])[1]]
        for names, value in re.findall(r"^\| (`.*?) \| (.*) \|$", body, re.M):
            link = LINK.search(value)
            key = Key(anchor(heading), link and link[1], ", by name" in value, value[:4] == "Only")
            keys |= dict.fromkeys(re.findall(r"`(\w+)`", names), key)
        records |= dict.fromkeys(map(anchor, heading.split(", ")), keys)
    return records


class Checker:
    def __init__(self):
        self.records = read_reference()
        self.seen = defaultdict(set)
        self.undocumented = set()

    def check_answer(self, command, answer):
        name = "--dot" if "dot" in answer else "--children" if "processes" in answer else command
        for process in answer.get("processes", ()):
            own = [key for key in process if key not in self.records["process"]]
            self.check_answer(command, {key: process.pop(key) for key in own})
        self.check_record(name, self.records["every-answer"] | self.records[name], answer)

    def check_record(self, name, keys, record):
        for word, value in record.items():
            key = keys.get(word)
            if not key:
                if word.removesuffix("_omitted") not in record.keys() - {word}:
                    self.undocumented.add(f"{name}.{word}")
                continue
            self.seen[key.section].add(word)
            values = value.values() if key.is_map else value if isinstance(value, list) else [value]
            for item in values:
                if isinstance(item, dict):
                    self.check_record(key.record or word, self.records.get(key.record, {}), item)

    def invented(self):
        """A key that only rare targets give must at least be named in the source."""
        source = "".join(path.read_text() for path in (ROOT / "inspector").rglob("*.c"))
        return {
            f"{key.section}.{word}"
            for keys in self.records.values()
            for word, key in keys.items()
            if word not in self.seen[key.section]
            and not (key.is_optional and f'"{word}"' in source)
        }


def questions_on_targets(start, interpreter, folder):
    """Pairs of a target and the words of a command."""
    menagerie = start(interpreter, "menagerie")
    for command in commands():
        if command.reads_cores:
            for words in command.questions(["__main__.instance"], NEW=menagerie, FILE=folder / "f"):
                yield menagerie, [command.name, *words]
    yield menagerie, ["snapshot", "-o", folder / "f"]
    yield menagerie, ["monitor", "--snapshot-at", "1K", "-o", folder / "f"]
    yield start(interpreter, "growing", "freely"), ["monitor", "--every", "1ms", "--count", "5"]
    yield menagerie, ["type", "collections.deque"]
    yield menagerie, ["type", "super"]
    yield menagerie, ["lookup", "__main__.instance", "__class__"]
    yield menagerie, ["attrs", menagerie.answers["specimens"]["local"]]
    deadlocked = start(interpreter, "deadlocked_shop")
    yield deadlocked, ["stack", "--sample", "30ms"]
    yield deadlocked, ["report"]
    yield deadlocked, ["report", menagerie, folder / "missing"]
    yield start(interpreter, "hung_tasks"), ["tasks", "--locals"]
    family = start(interpreter, "family", "unread", "yes")
    assert any(family.json("stack", "--children", status=(0, 3))["deadlocks"] for _ in range(500))
    yield family, ["stack", "--children"]
    traced = start(interpreter, "traced")
    yield traced, ["why", "__main__.kept[2]"]
    yield traced, ["retained", "--by", "site"]
    yield start(interpreter, "planted", extensions=["blunders"]), ["verify"]
    for program, words in (
        ("lost_references", lambda before, after: (after, ["verify", "--baseline", before])),
        ("leak_in_c", lambda before, after: (before, ["diff", after])),
        ("leak_in_c", lambda _, after: (after, ["retained"])),
        ("leak_in_c", lambda _, after: (after, ["why", after.answers])),
        ("shared_growth", lambda before, after: (before, ["diff", after])),
    ):
        process = start(interpreter, program, extensions=["blunders", "wrappers"])
        process.text("snapshot", "-o", folder / program)
        process.resume()
        yield words(folder / program, process)


def test_keys_are_those_of_the_reference(start, interpreter, tmp_path):
    checker = Checker()
    for target, (command, *words) in questions_on_targets(start, interpreter, tmp_path):
        # Some options rule each other out, and then there is no answer to check.
        if answer := obhead(command, target, *words, "--json", status=range(4)).stdout:
            checker.check_answer(command, json.loads(answer))
    saved, changed = tmp_path / "layout.json", tmp_path / "changed"
    changed.mkdir()
    for words in (
        ["help"],
        ["help", "why"],
        ["layout", interpreter.binary],
        ["layout", shapes.build(tmp_path), "--save", saved],
        ["layout", shapes.build(changed, "-DCHANGE_INSERT"), "--check", saved],
    ):
        checker.check_answer(words[0], obhead_json(*words, status=(0, 1)))
    with Debugger("system", tmp_path) as gdb:
        gdb.run(interpreter)
        for line in "frame", "locals", "list", "watch order.id":
            checker.check_answer(line.split()[0], gdb.json(line))
    assert not checker.undocumented
    assert not checker.invented()
