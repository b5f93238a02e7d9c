"""Dependencies run one way: between the layers of the library, and between the files of each."""

import json
import re
from collections import defaultdict
from fnmatch import fnmatch

from harness.places import BUILD, ROOT
from harness.runners import run

LAYERS = ["base", "target", "layout", "object", "runtime", "heap", "report", "command", "cli"]
INSPECTOR = ROOT / "inspector"
PUBLIC = "obhead"

# Files that may depend on each other, under the reason why their subject is recursive.
# A .c file and its header count as one file, which is named without a suffix.
ALLOWED_CYCLES = {
    "A type is an object, its name is a string, and its module is named in a dict.": [
        "object/object",
        "object/type_load",
        "object/type_name",
        "object/dict",
        "object/string",
    ],
    "The text of a container or an instance contains the text of other objects.": [
        "object/text/printer",
        "object/text/repr*",
    ],
}


def includes(layer, opening):
    for path in sorted((INSPECTOR / layer).rglob("*")):
        if path.suffix in (".c", ".h", ".def"):
            for name in re.findall(rf'^\s*#\s*include {opening}(.*?)[">]', path.read_text(), re.M):
                yield str(path.relative_to(ROOT)), name


def test_every_folder_is_a_layer():
    assert {path.name for path in INSPECTOR.iterdir() if path.is_dir()} <= {*LAYERS, "include"}


def test_includes_lead_only_to_earlier_layers():
    found = [
        (path, name, name.split("/")[0] in [PUBLIC, *LAYERS[: rank + 1]])
        for rank, layer in enumerate(LAYERS)
        for path, name in includes(layer, '"')
    ]
    assert found
    assert [(path, name) for path, name, is_allowed in found if not is_allowed] == []


def test_no_layer_includes_cpython_and_none_above_layout_reads_dwarf():
    for rank, layer in enumerate(LAYERS):
        banned = r"python|dwarf" if rank > LAYERS.index("layout") else r"python"
        assert [found for found in includes(layer, "<") if re.search(banned, found[1], re.I)] == []


def unit_of(path):
    return str((INSPECTOR / path).resolve().relative_to(INSPECTOR).with_suffix(""))


def symbol_uses():
    """Yields each pair of files of which the first uses a function or variable of the second."""
    units = {
        str(BUILD / entry["output"]): unit_of(source)
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if (source := (BUILD / entry["file"]).resolve()).is_relative_to(INSPECTOR)
        and entry["output"].startswith(("inspector/libobhead-internals", "inspector/cli/obhead."))
    }
    listing = run(["nm", "--portability", "--print-file-name", "--extern-only", *units]).stdout
    symbols = re.findall(r"^(.*): (\S+) (\w)", listing, re.M)
    definers = {name: units[path] for path, name, kind in symbols if kind in "BDRT"}
    for path, name, kind in symbols:
        if kind == "U" and name in definers:
            yield units[path], definers[name]


def include_uses():
    for layer in LAYERS:
        for path, name in includes(layer, '"'):
            yield unit_of(ROOT / path), unit_of(name)


def find_cycles(edges):
    """Returns the strongly connected components that have more than one node."""
    successors = defaultdict(set)
    for source, destination in edges:
        successors[source].add(destination)
    reached = {}
    for start in list(successors):
        seen, frontier = set(), {start}
        while frontier:
            seen |= frontier
            frontier = set().union(*(successors[node] for node in frontier)) - seen
        reached[start] = seen
    groups = {
        tuple(sorted(node for node in seen if start in reached.get(node, ())))
        for start, seen in reached.items()
    }
    return sorted(group for group in groups if len(group) > 1)


def test_cycles_are_found_through_any_number_of_files():
    edges = ["ab", "bc", "ca", "cd", "de", "ed", "ef", "ff"]
    assert find_cycles(edges) == [("a", "b", "c"), ("d", "e")]


def is_within(cycle, patterns):
    return all(any(fnmatch(unit, pattern) for pattern in patterns) for unit in cycle)


def test_files_depend_on_each_other_only_where_their_subject_is_recursive():
    calls = set(symbol_uses())
    assert ("object/dict", "object/read") in calls
    cycles = find_cycles(calls | set(include_uses()))
    allowed = ALLOWED_CYCLES.values()
    assert [cycle for cycle in cycles if not any(is_within(cycle, each) for each in allowed)] == []
    assert [each for each in allowed if not any(is_within(cycle, each) for cycle in cycles)] == []
