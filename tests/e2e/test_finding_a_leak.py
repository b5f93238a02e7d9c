"""The walk-through in the docs, and the heap's commands in GDB."""

import re
import shlex

import pytest

from harness.places import ROOT
from harness.runners import obhead

pytestmark = pytest.mark.interpreters("default")


def test_the_walk_through(start, interpreter):
    page = (ROOT / "docs/guides/leak.md").read_text()
    process = start(interpreter, "leaky_shop")
    process.text("snapshot", "-o", process.folder / "before.core")
    process.resume()
    process.text("snapshot", "-o", process.folder / "after.core")
    (order,) = process.json("find", "Order", "--where", "number=8517")["objects"]

    lines = re.findall(r"^    \$ obhead (?!snapshot)(.*)", page, re.M)
    commands = [shlex.split(re.sub("0x[0-9a-f]+", order["address"], line)) for line in lines]
    output = "".join(obhead(*words, cwd=process.folder).stdout for words in commands)
    for claim in (
        "Most resident memory is live objects",
        "__main__.RECENT  ",
        "+80,000  100,000  __main__.Order",
        "100,000 through __main__.RECENT[*].history[*]",
        "__main__.RECENT['u:17'].history[17]\n",
        "1 reference from objects",
        "instance-dicts  100,000  __main__.Order  __main__.RECENT[*].history[*]",
    ):
        assert claim in page
        assert claim in output


def test_gdb_gives_what_the_shell_gives(gdb, start, interpreter):
    process = start(interpreter, "leaky_shop")
    before = process.gcore()
    process.resume()
    in_shell = {name: process.json(name) for name in ("heap", "retained")}
    gdb.open(process)
    for name in ("heap", "retained", "heap"):
        assert gdb.json(name) == in_shell[name]
    (path,) = gdb.json("why --type Order")["paths"]
    assert path["count"] == 100_000
    grown = {row["type"]: row["count"] for row in gdb.json(f"diff {before}")["types"]}
    assert grown["__main__.Order"] == 80_000
    gdb("detach")


def test_gdb_drops_the_index_when_the_inferior_runs(gdb, interpreter):
    gdb.run(interpreter)
    assert gdb.json("find Order --where id=1042")["count"] == 1
    gdb("continue")
    assert gdb.json("find Order --where id=1042")["count"] == 0
    assert gdb.json("find Order --where id=1043")["count"] == 1
