"""A layer of the library includes only itself and the layers before it."""

import re

from harness.places import ROOT

LAYERS = ["base", "target", "layout", "object", "runtime", "heap", "report", "command", "cli"]
INSPECTOR = ROOT / "inspector"
PUBLIC = "obhead"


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
