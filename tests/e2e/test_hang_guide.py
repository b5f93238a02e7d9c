"""The walk-through of a hang in the docs."""

import re
import textwrap

import pytest

from harness.places import ROOT


@pytest.mark.interpreters("default")
def test_the_walk_through(start, interpreter):
    page = (ROOT / "docs/guides/hang.md").read_text()
    example = textwrap.dedent(re.search(r"^    Deadlock.*?\n\n", page, re.M | re.S)[0])
    text = start(interpreter, "deadlocked_shop").text("stack")

    def blur(lines):
        return re.sub(r"thread \d+|\S*/", "", lines)

    assert blur(text).startswith(blur(example))
