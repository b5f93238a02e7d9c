"""Popular packages at work, against the interpreter's own answers. See docs/testing.md."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import pytest

from harness import conda
from harness.checks import check_each
from harness.places import BUILD, FIXTURES
from harness.pointers import SCRUBBED, WORD, find_pointers
from harness.runners import run

PACKAGES = sorted(path.stem.removeprefix("use_") for path in FIXTURES.glob("corpus/use_*.py"))
SAMPLE = ["cffi", "fastapi", "gemmi", "gevent", "lxml", "mypy", "numpy", "orjson", "protobuf"]
SAMPLE += ["torch", "uvloop"]
ENVIRONMENTS = {"3.12": "corpus-3.12", "3.14": "corpus-newer"}

ANY_ANSWER = (0, 1, 3)
LEAK = "refcount-too-high"
TYPE_OFFSET, BASICSIZE_OFFSET, FLAGS_OFFSET = WORD, 4 * WORD, 21 * WORD
HEAP_TYPE, METACLASS = 1 << 9, 1 << 31
GC_HEAD_FLAGS = 3


def assert_none(problems):
    """Groups the problems by their first item, and shows one of each group."""
    groups = defaultdict(list)
    for group, *details in problems:
        groups[group].append(details)
    if groups:
        lines = [f"\n  {len(each)} x {group}: {each[0]}"[:400] for group, each in groups.items()]
        raise AssertionError("".join(lines[:30]))


def call_api(opening, *calls):
    """One session for many questions. Gives the output of each call."""
    lines = "".join(f"{call}\n" for call in [opening, *calls])
    output = run([BUILD / "tests/call-api"], input=lines.encode()).stdout
    answers, answer = [], []
    for line in output.split("\n"):
        if line.startswith("="):
            answers.append(answer)
            answer = []
        else:
            answer.append(line)
    assert len(answers) == 1 + len(calls)
    return answers[1:]


def doubts_and_findings(answer):
    yield from (("incomplete", reason) for reason in answer.get("reasons", ()))
    for each in answer["findings"] + answer["doubts"]:
        if each["kind"] != LEAK:
            yield each["kind"], each["address"], each["message"], each["expression"]


def alarms(target):
    answer = target.json("report", status=ANY_ANSWER)
    yield from (("incomplete", reason) for reason in answer.get("reasons", ()))
    yield from ((each["kind"], each["summary"]) for each in answer["findings"])


def wrong_garbage(process):
    path = process.folder / "heap.folded"
    process.json("export", "--format", "folded", "-o", path, status=ANY_ANSWER)
    stacks = [line.split(";") for line in path.read_text().splitlines()]
    garbage = [stack[1:] for stack in stacks if "garbage" in stack[0]]
    if not any("Litter" in stack[0] for stack in garbage):
        yield ("the planted garbage is missing",)
    yield from (stack for stack in garbage if "Litter" not in stack[0])


def list_leaks(process):
    """Their addresses, by the name of their type."""
    answer = process.json("verify", "--leaks", status=ANY_ANSWER)
    names = {
        process.word(int(row["example"]["address"], 16) + TYPE_OFFSET): row["type"]
        for row in answer["leaks"]
    }
    leaks = defaultdict(list)
    for address in (
        int(each["address"], 16) for each in answer["findings"] if each["kind"] == LEAK
    ):
        leaks[names[process.word(address + TYPE_OFFSET)]].append(address)
    return leaks


def unproved_leaks(leaks, scrubbed):
    """An object is leaked if no memory outside the leaked objects points to it or into it.

    Freed memory is full of old pointers, so the proof takes a second run with scrubbed memory.
    """
    candidates = list_leaks(scrubbed)
    owners = {
        address + offset: address
        for addresses in candidates.values()
        for address in addresses
        for offset in range(
            0, scrubbed.word(scrubbed.word(address + TYPE_OFFSET) + BASICSIZE_OFFSET) + 1, WORD
        )
    }
    pointers = find_pointers(scrubbed, owners)
    scrubbed.resume()  # Its further calls overwrite what returned frames left behind.
    held = {
        owners[word]: location
        for location, word in pointers.items()
        if location not in owners and scrubbed.word(location) == word
    }
    for name in leaks.keys() | candidates.keys():
        in_use = [address for address in candidates[name] if address in held]
        if not candidates[name]:
            yield from (
                (name, hex(each), "is not listed in the second run") for each in leaks[name]
            )
        # The allocators' padding is not scrubbed, and pointed to one leak in two thousand.
        elif len(in_use) > len(candidates[name]) // 100:
            yield from ((name, hex(each), "is pointed to from", hex(held[each])) for each in in_use)


@dataclass
class Census:
    counts: dict
    instances: dict
    untracked: set

    @classmethod
    def take(cls, process):
        rows = process.json("heap", status=ANY_ANSWER)["types"]
        instances, untracked = defaultdict(set), set()
        with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
            for line in call_api(f"process {process}", "open-heap", "walk")[1]:
                address = int(line.partition("\t")[0])
                memory.seek(address - 2 * WORD)
                following, previous, count, type_address = memoryview(memory.read(32)).cast("Q")
                instances[type_address].add(address)
                if not following and previous <= GC_HEAD_FLAGS and 0 < count < 1 << 56:
                    untracked.add(address)
        for type_address, addresses in instances.items():
            if process.word(type_address + FLAGS_OFFSET) & METACLASS:  # Static types have no head.
                untracked |= {
                    each for each in addresses if not process.word(each + FLAGS_OFFSET) & HEAP_TYPE
                }
        counts = Counter({int(row["address"], 16): row["count"] for row in rows})
        return cls(counts, instances, untracked)

    def differences(self, oracle):
        """Python cannot list an untracked object that only C holds, so its header has to do."""
        for type_address, name, addresses in oracle["gc_types"]:
            ours = self.instances[type_address]
            theirs = set(addresses) | (ours & self.untracked)
            yield from ((f"missing {name}", hex(address)) for address in theirs - ours)
            yield from ((f"extra {name}", hex(address)) for address in ours - theirs)
            if self.counts[type_address] != len(ours):
                yield f"count of {name}", self.counts[type_address], len(ours)


def claims_of(answer):
    for row in answer["attributes"]:
        value = row["value"] or row.get("stored")
        is_for_this_thread = (
            "thread" not in row or (row["thread"] or {}).get("name") == "MainThread"
        )
        is_for_python = "key" not in row and row["storage"] != "field"
        if value and not row["shadowed"] and is_for_python and is_for_this_thread:
            yield {
                "owner": int(answer["object"]["address"], 16),
                "type": answer["object"]["type"],
                "dynamic": answer["dynamic"],
                "name": row["name"],
                "defined_by": row["owner"],
                "address": value["address"],
                "repr": value["repr"],
            }


def wrong_attributes(process):
    samples = process.answers["samples"]
    # A process is paused for each call, which takes long if it has many libraries.
    snapshot = process.folder / "snapshot"
    process.json("snapshot", "-o", snapshot)
    calls = [f"run attrs {sample:#x} --all --json" for sample in samples]
    outputs = call_api(f"core {snapshot}", *calls)
    claims = []
    for sample, lines in zip(samples, outputs, strict=True):
        answer = json.loads("\n".join(lines)) if lines else {"attributes": [], "reasons": ["none"]}
        yield from (("incomplete", hex(sample), reason) for reason in answer.get("reasons", ()))
        claims += claims_of(answer)
    assert len(claims) > 5000
    (process.folder / "claims.json").write_text(json.dumps(claims))
    for claim in process.resume():
        name = f"{claim['defined_by'] or claim['type']}.{claim['name']}"
        yield name, claim["type"], claim["address"], claim["repr"], claim["getattr"]


def check_package(start, python, package):
    process = start(python, "corpus", package)
    problems = {
        "verify": list(doubts_and_findings(process.json("verify", status=ANY_ANSWER))),
        "report": list(alarms(process)),
        "garbage": list(wrong_garbage(process)),
    }
    if leaks := list_leaks(process):
        with start(python, "corpus", package, environment=SCRUBBED) as scrubbed:
            problems["leaks"] = list(unproved_leaks(leaks, scrubbed))
    census = Census.take(process)
    problems["counts"] = list(census.differences(process.resume()))
    problems["attrs"] = list(wrong_attributes(process))
    core = process.core()
    problems["verify, on a core"] = list(
        doubts_and_findings(core.json("verify", status=ANY_ANSWER))
    )
    # By now the oracle's lists of all objects are a large holder of their own.
    problems["report, on a core"] = [
        alarm for alarm in alarms(core) if alarm[0] not in ("large-holder", "waste")
    ]
    check_each(problems, assert_none)


@pytest.mark.needs_dwarf
@pytest.mark.interpreters("3.12")
@pytest.mark.parametrize("package", SAMPLE)
def test_sample(start, interpreter, package):
    executable = conda.environment("corpus-sample") / "bin/python"
    check_package(start, replace(interpreter, executable=executable), package)


@pytest.mark.long
@pytest.mark.needs_dwarf
@pytest.mark.interpreters(*ENVIRONMENTS)
@pytest.mark.parametrize("package", PACKAGES)
def test_all(start, interpreter, package):
    executable = conda.environment(ENVIRONMENTS[interpreter.name]) / "bin/python"
    check_package(start, replace(interpreter, executable=executable), package)
