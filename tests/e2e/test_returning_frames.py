"""A destructor runs while the frame that held its object is half cleared."""

import pytest

PROGRAM = """
import fixture

class Slow:
    def __del__(self):
        fixture.pause()

def leave(shared):
    second, third, freed, slow = shared, shared, [shared] * 1000, Slow()

def call(shared):
    leave(shared)

call([])
"""


@pytest.mark.interpreters("3.11.0", "3.11", "3.12")
def test_what_it_has_released_is_neither_shown_nor_counted(start, interpreter, tmp_path):
    script = tmp_path / "leave.py"
    script.write_text(PROGRAM)
    process = start(interpreter, script)
    assert process.json("verify")["findings"] == []
    frames = process.json("stack", "--locals")["threads"][0]["frames"]
    variables = {frame["function"]: list(frame["locals"]) for frame in frames}
    assert (variables["__del__"], variables["call"]) == (["self"], ["shared"])
    assert variables.get("leave", []) == []
