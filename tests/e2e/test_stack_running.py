"""`stack` on a process that is at work, is stuck, or has crashed."""

import ast
import itertools

import pytest
from harness.targets import PROGRAMS

WORKERS = 6
READS = 200


def possible_calls(path):
    """For each function its lines, and for each line the names that it mentions."""
    lines, names = {}, {}
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.FunctionDef):
            lines[node.name] = range(node.lineno, node.end_lineno + 1)
        elif isinstance(node, ast.Name):
            names.setdefault(node.lineno, set()).add(node.id.replace("Box", "__init__"))
    return lines, names


def check_busy_stack(frames, lines, names):
    ours = [frame for frame in frames if frame["file"].endswith("busy_threads.py")]
    assert ours == frames[: len(ours)]
    assert [ours[-1]["function"], frames[len(ours)]["function"]] == ["work", "run"]
    assert "bootstrap" in frames[-1]["function"]
    # The compiler gives a few instructions no line.
    assert ours[0]["line"] is None or ours[0]["line"] in lines[ours[0]["function"]]
    for callee, caller in itertools.pairwise(ours):
        assert caller["line"] in lines[caller["function"]]
        assert callee["function"] in names[caller["line"]], (callee, caller)
    depths = [int(f["locals"]["depth"]["repr"]) for f in ours[1:] if f["function"] == "descend"]
    assert depths == list(range(13 - len(depths), 13))


def read_busy_threads(start, interpreter, reads):
    process = start(interpreter, "busy_threads", WORKERS)
    lines, names = possible_calls(PROGRAMS / "busy_threads.py")
    seen = set()
    for _ in range(reads):
        threads = process.json("stack", "--locals")["threads"]
        assert len(threads) == WORKERS + 1
        assert sum(thread["holds_gil"] for thread in threads) <= 1
        for thread in threads[1:]:
            check_busy_stack(thread["frames"], lines, names)
            seen.add((len(thread["frames"]), thread["frames"][0]["line"]))
    assert len(seen) > 5, "the threads did not move"


def test_busy_threads_never_show_a_wrong_frame(start, interpreter):
    thorough = interpreter.name in ("3.12", "3.14t")
    read_busy_threads(start, interpreter, READS if thorough else READS // 10)


@pytest.mark.long
def test_busy_threads_at_length(start, interpreter):
    read_busy_threads(start, interpreter, 5 * READS)
