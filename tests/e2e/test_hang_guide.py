"""The walk-through of a hang in the docs."""

import re

import pytest

from harness.places import ROOT


@pytest.mark.interpreters("default")
def test_the_walk_through(start, interpreter):
    page = (ROOT / "docs/guides/hang.md").read_text()
    process = start(interpreter, "deadlocked_shop")
    stacks = process.text("stack", "--locals")
    for claim in ("shop.py:14", "with STOCK:", "order = 1042", "shop.py:21", "with LEDGER:"):
        assert claim in page
        assert claim in stacks
    owner = re.search(r"owner=(\d+)", process.text("print", "__main__.STOCK"))[1]
    assert f'"refunds"  ident {owner}' in stacks
