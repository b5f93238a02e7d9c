"""The index and the graph of a real program, against gc.get_objects() and gc.get_referents()."""

import json
from collections import Counter
from dataclasses import dataclass, field

from harness import conda
from harness.interpreters import Interpreter
from harness.places import BUILD
from harness.runners import run

# These can be in no cycle, so a tp_traverse may leave them out.
ATOMS = {"str", "unicode", "bytes", "int", "long", "float", "bool", "NoneType", "code"}

# References that CPython's own tp_traverse leaves out, for the same reason.
UNTRAVERSED_FIELDS = {"tp_subclasses", "ht_slots", "_co_cached", "co_names", "co_localsplusnames"}
UNTRAVERSED_FIELDS |= {"wr_callback", "base", "dtype", "__class__"}

# These traverse more than they own: a module the state that its interpreter keeps for it or that
# its instances share, and ctypes' pointer type a field of its dict.
TRAVERSE_FOR_OTHERS = {"module", "PyCPointerType"}

# C code holds these, and the collector does not track them or has stopped tracking them.
HELD_FROM_C = {*ATOMS, "tuple", "dict", "type", "object", "frozenset", "lock", "RLock", "Struct"}
HELD_FROM_C |= {"datetime", "timedelta", "timezone", "_localdummy", "moduledef", "frame"}
HELD_FROM_C |= {"ndarray", "PyCapsule", "ContextVar", "_ArrayMethod"}

IMMORTAL = 127


@dataclass
class Found:
    type: str
    surplus: int
    references: list = field(default_factory=list)


def list_heap(core):
    objects = {}
    for line in run([BUILD / "tests/list-heap", core]).stdout.splitlines():
        first, *rest = line.split("\t")
        if first:
            latest = objects[int(first)] = Found(rest[0].rpartition(".")[2], int(rest[1]))
        else:
            latest.references.append((rest[0], int(rest[1]), rest[2]))
    return objects


def edge_differences(address, ours, theirs):
    name, referents = theirs[address]
    references = ours[address].references
    if name == "_lru_cache_wrapper":  # It traverses its links' fields as if they were its own.
        links = [ours[target] for _, target, label in references if label == "link"]
        references = [("b", *each[1:]) if each[2] == "link" else each for each in references]
        references += [("b", *each[1:]) for link in links for each in link.references]
    for target in set(referents) - {target for _, target, _ in references}:
        if name not in TRAVERSE_FOR_OTHERS:
            yield "missing edge", name, theirs[target][0]
    if not referents:  # Static types, code and other objects with no tp_traverse.
        return
    referents = set(referents)
    for _, target, label in references:
        if label == "__dict__":  # From 3.14 the dict traverses the inline values that it shows.
            referents |= {value for sort, value, _ in ours[target].references if sort == "b"}
    for sort, target, label in references:
        is_expected = label in UNTRAVERSED_FIELDS or target in referents
        if sort == "e" and not is_expected and target in ours and ours[target].type not in ATOMS:
            yield "extra edge", name, label, ours[target].type


def differences(ours, theirs, has_stale_tuple):
    for address, (name, _) in theirs.items():
        if address in ours:
            yield from edge_differences(address, ours, theirs)
        else:
            yield "missing object", name
    referred_to = {target for found in ours.values() for _, target, _ in found.references}
    if has_stale_tuple:  # Before 3.8, property keeps its argument tuple and does not clear it.
        for address, found in ours.items():
            is_kept = found.type == "tuple" and address not in referred_to and address not in theirs
            if (
                is_kept
                and len(found.references) == 1
                and (stale := ours.get(found.references.pop()[1]))
            ):
                stale.surplus += 1
    for address, found in ours.items():
        # 3.13t makes functions immortal once a thread starts, and its collector forgets them.
        may_be_alone = found.type in HELD_FROM_C or found.surplus == IMMORTAL
        if address not in theirs and address not in referred_to and not may_be_alone:
            yield "extra object", found.type
        # Interned strings and static objects have references that their counts leave out.
        if found.surplus < 0 and found.type not in ("str", "bool", "type", "_DTypeMeta"):
            yield "more references than its count", found.type
        for _, target, label in found.references:
            if target not in ours:
                yield "reference to no object", found.type, label


def compare(process):
    theirs = json.loads((process.folder / "collector.json").read_text())
    theirs = {int(address): entry for address, entry in theirs.items()}
    ours = list_heap(process.core())
    assert len(theirs) > 20_000
    has_stale_tuple = (3,) < process.interpreter.version < (3, 8)
    found = Counter(differences(ours, theirs, has_stale_tuple))
    # In these releases an instance with inline values does not traverse its dict (gh-130327).
    release = process.interpreter.evaluate("list(sys.version_info[:3])")
    if [3, 13] < release <= [3, 13, 7] or release == [3, 14, 0]:
        found = {each: count for each, count in found.items() if each[2:] != ("__dict__", "dict")}
    assert dict(found) == {}


def test_the_standard_library(start, interpreter):
    compare(start(interpreter, "real_program"))


def test_django_and_pandas(start):
    python = Interpreter("django", (3, 12), conda.environment("real-programs") / "bin/python")
    compare(start(python, "real_program", "django", 2000))
