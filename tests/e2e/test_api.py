"""The C API gives what the commands give, and holds a process only within a call."""

import json
import os
import re
import subprocess
from collections import Counter

import pytest

from harness.places import BUILD, ROOT
from harness.runners import run

DICT_KINDS = ["none", "offset", "negative-offset", "managed", "inline"]
STORAGES = ["inline", "dict", "slot", "member", "class", "descriptor"]

one_python = pytest.mark.interpreters("default")


class RefusedError(Exception):
    pass


@pytest.fixture
def call():
    """call("header", path) gives the lines that tests/tools/call_api.c prints for it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BUILD / "tests/call-api"], **pipes) as child:

        def call(name, argument=""):
            print(name, argument, file=child.stdin, flush=True)
            lines = []
            for line in child.stdout:
                if line == "=\n":
                    return lines
                if line.startswith("="):
                    raise RefusedError(line[1:])
                lines.append(line.rstrip("\n"))
            raise AssertionError(f"it ended with status {child.wait()}")

        yield call
    assert child.returncode == 0


def open_target(call, target):
    call("core" if target.path else "process", target)


def number(address):
    return str(int(address or "0", 16))


@pytest.mark.interpreters("2.7", "3.8", "3.12", "3.14t")
@pytest.mark.kinds("live", "core")
class TestAgainstTheCommands:
    @pytest.mark.parametrize("path", ["__main__.order", "__main__.order.owner", "__main__.Order"])
    def test_header_and_attributes(self, call, target, path):
        open_target(call, target)
        header = target.json("header", path)
        assert call("header", path)[0].split("\t") == [
            header["object"]["type"],
            number(target.json("print", f"{path}.__class__")["object"]["address"]),
            str(header["refcount"]),
            str(int(header["immortal"])),
            str(header["size"]),
            str(DICT_KINDS.index(header["dict"]["kind"])),
            number(header["dict"]["address"]),
        ]
        assert sorted(line.split("\t") for line in call("attributes", path)) == sorted(
            [
                row["name"],
                row["value"]["type"] if row["value"] else "-",
                row["value"]["repr"] if row["value"] else "-",
                str(STORAGES.index(row["storage"])),
                row["owner"] or "-",
                number(row["location"]),
                str(int(row["shadowed"])),
            ]
            for row in target.json("attrs", path, "--all", "--full")["attributes"]
        )

    def test_heap(self, call, target):
        open_target(call, target)
        call("open-heap")
        assert call("print", f"{target.answers['order']}.id") == ["1042"]
        objects = [line.split("\t") for line in call("walk")]
        addresses = [int(address) for address, _, _ in objects]
        assert addresses == sorted(set(addresses))
        assert int(target.answers["order"], 16) in addresses

        census = json.loads(call("run", "heap --json")[0])
        assert census == target.json("heap")
        assert sum(int(size) for _, size, _ in objects) == census["bytes"]
        counts = Counter()
        for row in census["types"]:
            counts[row["type"]] += row["count"]
        assert Counter(name for _, _, name in objects) == counts


@one_python
def test_a_process_runs_between_calls(call, start, interpreter):
    process = start(interpreter, "counting")
    calls = [("process", process), ("header", "__main__.steps"), ("attributes", "__main__")]
    calls += [("run", "stack --native"), ("run", "heap"), ("run", "header __main__.steps")]
    for each in calls:
        call(*each)
        assert process.status()["TracerPid"] == "0"
        count = process.resume()
        assert call("print", "__main__.count") == [str(count)]
    with pytest.raises(RefusedError, match="did you mean"):
        call("print", "__main__.cuont")
    assert process.resume() == count + 1


@one_python
@pytest.mark.parametrize("frozen_first", [False, True])
def test_a_freeze_keeps_one_moment(call, start, interpreter, frozen_first):
    process = start(interpreter, "counting")
    call("process", process)
    call("freeze" if frozen_first else "open-heap")
    assert process.resume() == 2
    if frozen_first:
        call("open-heap")
    assert call("print", "__main__.count") == ["1"]
    assert call("run", "print __main__.count") == ["1"]
    assert sum(line.endswith("\t__main__.Step") for line in call("walk")) == 1
    assert call("print", "__main__.count") == ["1" if frozen_first else "2"]
    call("forget")
    assert call("run", "print __main__.count") == ["2"]


@one_python
def test_commands_answer_from_the_frozen_moment(call, start, interpreter, tmp_path):
    process = start(interpreter, "counting")
    lines = ["stack --locals", "stack --native", "header __main__.steps", "type __main__.Step"]
    lines += ["attrs __main__.steps[-1]", "heap", "find Step", "why --type Step", "retained"]
    lines += ["referrers __main__.steps", "verify", "tasks", "print __main__.steps"]
    # What is behind a descriptor is in /proc, and so no part of a frozen moment.
    texts = [re.sub(r"(on fd 0) .*", r"\1", process.text(*line.split())) for line in lines]
    expected = [text.splitlines() for text in texts]
    call("process", process)
    sizes = [region["bytes"] for region in process.json("memory")["regions"]]
    call("freeze")
    assert process.resume() == 2
    assert [call("run", line) for line in lines] == expected
    # Which pages of its files a process shares depends on all others.
    (memory,) = call("run", "memory --json")
    assert [region["bytes"] for region in json.loads(memory)["regions"]] == sizes

    for line in f"snapshot -o {tmp_path / 'saved'}", f"info --sysroot {tmp_path}":
        with pytest.raises(RefusedError, match="frozen"):
            call("run", line)
    (answer,) = call("run", f"diff {process} --json")
    steps = [row for row in json.loads(answer)["types"] if row["type"] == "__main__.Step"]
    assert [(row["count"], row["new_count"]) for row in steps] == [(1, 2)]
    process.close()
    assert call("run", "print __main__.count") == ["1"]


@pytest.fixture
def one_processor():
    """Only the calling thread reports progress, and other threads could do all of a stage."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    yield
    os.sched_setaffinity(0, allowed)


@one_python
def test_frozen_commands_share_the_index(one_processor, call, start, interpreter):
    call("process", start(interpreter, "counting"))
    work = {"copying memory", "finding objects", "measuring objects"}
    for _ in range(2):
        assert work <= set(call("stages", "retained"))
    call("freeze")
    assert work & set(call("stages", "heap")) == {"finding objects"}
    assert work & set(call("stages", "retained")) == {"measuring objects"}
    assert work & set(call("stages", "retained __main__.steps")) == set()
    call("forget")
    assert work <= set(call("stages", "retained"))


@one_python
def test_misuse_is_refused(call, start, interpreter, tmp_path):
    def refused(reason, *arguments):
        with pytest.raises(RefusedError, match=reason):
            call(*arguments)

    process = start(interpreter, "counting")
    refused("has no target", "print", "sys")
    refused("has no target", "open-heap")
    refused("above 0", "process", -1)
    refused("No such file|no such file|does not exist", "core", tmp_path / "none")
    assert call("run", f"print {process} __main__.count") == ["1"]

    call("process", process)
    refused("only in GDB", "run", "up")
    refused("0x10", "header", "0x10")
    call("open-heap")
    call("forget")
    refused("dropped the heap", "walk")
    process.close()
    refused(str(process.pid), "print", "sys")


@one_python
@pytest.mark.kinds("core")
def test_files_are_used(target, monkeypatch, request):
    monkeypatch.setenv("LAYOUT", "/no/such/layout")
    with pytest.raises(RefusedError, match="/no/such/layout"):
        request.getfixturevalue("call")("core", target)


def test_exports_are_the_headers_functions():
    headers = "".join(path.read_text() for path in (ROOT / "inspector/include").rglob("*.h"))
    declared = set(re.findall(r"^OBHEAD_API [^(]*\b(obhead_\w+)\(", headers, re.M))
    listing = run(["nm", "-D", "--defined-only", "-j", BUILD / "inspector/libobhead.so"]).stdout
    assert set(listing.split()) == {"OBHEAD_0", *(f"{name}@@OBHEAD_0" for name in declared)}
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("c-api.md"))
    assert [name for name in sorted(declared) if name not in manual] == []
