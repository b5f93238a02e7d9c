"""Growth over time, of a program whose steps the tests control."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.debugger import Debugger
from harness.pauses import context_switches
from harness.places import OBHEAD
from harness.runners import TIMEOUT_SECONDS, obhead_error, obhead_json
from harness.targets import SMALL_RESERVE

one_python = pytest.mark.interpreters("default")
LEAKED_EACH_STEP = 200
NATIVE_EACH_STEP = 50


@contextmanager
def monitoring(process, *options):
    words = [OBHEAD, "monitor", str(process), *map(str, options)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.kill()


def rest_of(child):
    output = child.stdout.read()
    assert child.wait(TIMEOUT_SECONDS) == 0
    return output


def by_name(series):
    return {each["name"]: each for each in series}


def rate_of(series):
    return series["bytes_per_round"]


def check_trends(answer, rounds):
    growing, grown, fluctuating = (
        by_name(answer[key]) for key in ("growing", "grown", "fluctuating")
    )
    leak = growing["__main__.Leak"]
    assert (leak["kind"], leak["count"]) == ("type", LEAKED_EACH_STEP * (rounds + 1))
    assert leak["count_per_round"] == pytest.approx(LEAKED_EACH_STEP)
    holder = growing["__main__.LEAKED"]
    assert holder["kind"] == "holder"
    assert holder["bytes_per_round"] > growing["bytearray"]["bytes_per_round"] > 200_000
    assert not [each for each in (*growing.values(), *grown.values()) if each["kind"] == "shared"]
    assert any(each["kind"] == "region" for each in growing.values())
    native = max((each for each in growing.values() if each["kind"] == "native"), key=rate_of)
    assert native["count_per_round"] == pytest.approx(NATIVE_EACH_STEP, abs=2)
    assert {"__main__.Temporary", "__main__.WORK"} <= fluctuating.keys()
    assert {"__main__.Cached", "__main__.CACHE"} <= grown.keys()
    assert not [name for name in growing if re.search("Temporary|WORK|Cached|CACHE", name)]


@pytest.mark.interpreters("debian")
def test_each_command_in_gdb_is_a_round(interpreter, tmp_path):
    with Debugger("system", tmp_path) as gdb:
        gdb.run(interpreter, "growing")
        for _ in range(9):
            gdb("obhead monitor", "continue")
        check_trends(gdb.json("monitor"), 10)
        assert re.search(r"\+200/round .* type +__main__.Leak\n", gdb("continue", "obhead monitor"))
        assert gdb.json("monitor --restart")["rounds"] == 1
        assert "takes one round" in gdb("obhead monitor --every 1s")


def check_running_program(process):
    answer = process.json("monitor", "--every", "100ms", "--count", 9)
    assert (answer["rounds"], answer["ended_by"], answer["snapshot"]) == (9, "count", None)
    growing = by_name(answer["growing"])
    assert {"__main__.Leak", "__main__.LEAKED", "resident size"} <= growing.keys()
    assert not {"__main__.Cached", "__main__.CACHE", "function"} & growing.keys()
    leak = growing["__main__.Leak"]
    first = leak["count"] * (1 - leak["growth"] / leak["bytes"])
    average = (leak["count"] - first) / answer["seconds"]
    assert average / 2 < leak["count_per_second"] < average * 2


@pytest.mark.interpreters("2.7", "3.14t")
def test_a_running_program(start, interpreter):
    check_running_program(start(interpreter, "growing", "freely", environment=SMALL_RESERVE))


@pytest.mark.long
def test_a_running_program_of_every_python(start, interpreter):
    check_running_program(start(interpreter, "growing", "freely", environment=SMALL_RESERVE))


@one_python
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "exit"])
def test_it_ends_with_its_summary(start, interpreter, ending):
    process = start(interpreter, "growing")
    with monitoring(process, "--every", "1ms" if ending == signal.SIGTERM else "1h") as child:
        resident = int(process.status()["VmRSS"].split()[0]) / 1024
        shown = re.search(r"(\S+) MiB resident", child.stdout.readline())[1]
        assert float(shown) == pytest.approx(resident, abs=0.5)
        process.close() if ending == "exit" else child.send_signal(ending)
        summary = rest_of(child)
    assert re.search(r"^\d+ rounds? in ", summary, re.M)
    assert ("exited" in summary) == (ending == "exit")
    assert "Growing steadily" not in summary


@one_python
def test_a_snapshot_at_a_size(start, interpreter, tmp_path):
    process = start(interpreter, "growing")
    path = tmp_path / "saved.core"
    limit = int(process.status()["VmRSS"].split()[0]) + 4096
    before = context_switches(process.pid)
    with monitoring(process, "--snapshot-at", f"{limit}K", "-o", path, "--every", "1ms") as child:
        for _ in range(5):
            assert "objects" not in child.stdout.readline()
        assert context_switches(process.pid) == before and not path.exists()
        while int(process.status()["VmRSS"].split()[0]) < limit:
            assert not path.exists()
            process.resume()
        assert f"Saved process {process.pid} to {path}" in rest_of(child)
    assert obhead_json("find", path, "Leak")["count"] == process.answers["leaks"]


@one_python
def test_mistakes_are_found_at_once(shared, interpreter, tmp_path):
    process, core = (shared(kind, interpreter, "shop") for kind in ("live", "core"))
    assert "compare two cores" in core.error("monitor")
    assert "go together" in process.error("monitor", "--snapshot-at", "1T")
    assert "cannot write" in process.error("monitor", "--snapshot-at=1T", "-o", tmp_path / "a/b")
    for option in "--every=0", "--every=5x", "--every=-1s", "--snapshot-at=G", "--snapshot-at=2X":
        assert "cannot be" in obhead_error("monitor", "1", option)
    answer = process.json("monitor", "--snapshot-at=1TiB", "-o", tmp_path / "a", "--count=1")
    assert (answer["ended_by"], answer["snapshot"]) == ("count", None)
    assert not list(tmp_path.iterdir())


CHANGING_NAMES = """
import itertools, time
import fixture
fixture.announce()
for number in itertools.count():
    latest = {number: [type("Class%d" % number, (object,), {})() for _ in range(20)], "a": 0}
    globals()["holder%d" % number] = bytearray(100000)
    globals().pop("holder%d" % (number - 20), None)
    time.sleep(0.01)
"""


@one_python
@pytest.mark.long
@pytest.mark.unsanitized  # ASan keeps freed memory.
def test_it_does_not_grow_over_1000_rounds(start, interpreter, tmp_path):
    """Not even where each round has new classes and new holders."""
    (tmp_path / "changing.py").write_text(CHANGING_NAMES)
    process = start(interpreter, tmp_path / "changing.py")
    usage = []
    with monitoring(process, "--every", "1ms") as child:
        for _ in range(1100):
            assert "resident" in child.stdout.readline()
            status = Path(f"/proc/{child.pid}/status").read_text()
            maps = Path(f"/proc/{child.pid}/maps").read_text().splitlines()
            kilobytes = int(re.search(r"RssAnon:\s+(\d+)", status)[1])
            usage.append((kilobytes, len(maps), len(os.listdir(f"/proc/{child.pid}/fd"))))
    early, late = (
        list(map(min, zip(*part, strict=True))) for part in (usage[100:200], usage[-100:])
    )
    print("kilobytes, mappings and descriptors:", early, late)
    assert late[0] <= early[0] + 512 and late[1] <= early[1] + 8 and late[2] <= early[2]
