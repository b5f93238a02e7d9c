"""Every command ends well, within caps on memory and time, whatever has become of the core."""

import json
import os
import random
import re
from collections import Counter

import pytest

from harness.checks import assert_plain_text
from harness.cores import offset_in_core
from harness.damage import Vandal
from harness.places import OBHEAD
from harness.questions import commands
from harness.runners import obhead, run, sanitizer_environment
from harness.targets import SMALL_RESERVE

CPU_SECONDS = 20
MEGABYTES = 1024


def rounds(usual, long):
    return pytest.mark.parametrize("rounds", [usual, pytest.param(long, marks=pytest.mark.long)])


def capped(*words, megabytes=MEGABYTES):
    """ASan reserves terabytes, so under it the cap is on each allocation."""
    caps = [f"--cpu={CPU_SECONDS}", "--core=0"]
    caps += [] if sanitizer_environment() else [f"--data={megabytes << 20}"]
    asan = f"{os.environ['ASAN_OPTIONS']}:max_allocation_size_mb={megabytes}"
    command = ["prlimit", *caps, OBHEAD, *words]
    return run(command, status=range(4), environment={"ASAN_OPTIONS": asan})


def ask(command, core, specimen, chance, *options):
    """One of the command's questions, as text or JSON. Gives the exit status."""
    questions = command.questions([specimen], NEW=core, FILE=core.path.with_name("written"))
    is_json = chance.random() < 0.5
    words = [command.name, core, *chance.choice(list(questions)), *options]
    print(*words)
    result = capped(*words, *(["--json"] if is_json else []))
    assert "out of memory;" not in result.stdout + result.stderr, result.args
    assert_plain_text(result.stderr)
    if result.returncode == 2:
        assert result.stderr.strip(), result.args
    if is_json and (result.stdout or result.returncode != 2):
        is_complete = json.loads(result.stdout.encode())["complete"]
        assert result.returncode == 1 or is_complete == (result.returncode == 0), result.args
    elif "--raw" not in words:
        assert_plain_text(result.stdout)
    return result.returncode


def turns(core, chance, rounds):
    specimens = sorted(core.answers["specimens"].items())
    for _ in range(rounds):
        for command in commands():
            if command.reads_cores:
                yield command, chance.choice(specimens)[1]


@rounds(4, 150)
def test_overwritten_words(start, interpreter, rounds):
    core = start(interpreter, "menagerie", environment=SMALL_RESERVE).core()
    chance = random.Random(f"{interpreter.name} {rounds}")
    vandal, statuses = Vandal(core, chance), Counter()
    for command, specimen in turns(core, chance, rounds):
        with vandal.damage(int(specimen, 16), chance.choice([3, 10, 30])) as story:
            print(*story, sep="\n")
            statuses[ask(command, core, specimen, chance)] += 1
    assert statuses[0] and statuses[2] + statuses[3], "the damage was too heavy or too light"


def overwrite(core, address, word):
    with core.path.open("r+b") as file:
        file.seek(offset_in_core(core.path, address))
        file.write(word.to_bytes(8, "little"))


def place_of(core, path, name):
    header = core.json("header", path)
    (offset,) = [field["offset"] for field in header["fields"] if field["name"] == name]
    return int(header["object"]["address"], 16) + offset


@pytest.mark.interpreters("3.7", "3.10")
def test_a_false_count_of_variables_takes_no_memory(start, interpreter):
    core = start(interpreter, "shop").core()
    overwrite(core, place_of(core, "fixture.pause.__code__.co_varnames", "ob_size"), 2**24)
    result = capped("stack", core, "--locals", megabytes=256)
    assert result.returncode in (0, 3)
    assert "<module>" in result.stdout and "out of memory" not in result.stdout + result.stderr


@pytest.mark.interpreters("3.12", "3.14t")
def test_a_type_whose_name_is_its_own_instance(start, interpreter):
    core = start(interpreter, "menagerie", environment=SMALL_RESERVE).core()
    queue = core.answers["specimens"]["queue"]
    overwrite(core, place_of(core, f"{queue}.__class__", "ht_name"), int(queue, 16))
    assert "deque" in capped("print", core, queue).stdout
    assert "deque" in capped("heap", core, "--limit=0").stdout


@rounds(3, 100)
@pytest.mark.interpreters("2.7", "3.12", "3.14t", "debian")
@pytest.mark.kinds("core", "gcore")
def test_cut_at_many_lengths(start, interpreter, kind, rounds):
    process = start(interpreter, "menagerie", environment=SMALL_RESERVE)
    core = process.core() if kind == "core" else process.gcore()
    chance = random.Random(f"{interpreter.name} {rounds}")
    size, statuses = core.path.stat().st_size, Counter()
    steps = list(turns(core, chance, rounds))
    # As many cuts fall among the last bytes and in the headers as in between.
    distances = [int(size ** chance.random()) for _ in steps]
    lengths = [chance.choice([far, size - far, chance.randrange(size)]) for far in distances]
    for length, (command, specimen) in zip(sorted(lengths, reverse=True), steps, strict=True):
        os.truncate(core.path, length)
        print("cut at", length)
        statuses[ask(command, core, specimen, chance, "--exe", interpreter.executable)] += 1
    assert statuses[0] + statuses[3] and statuses[2]


def falsified(layout, chance):
    """Some offsets and sizes are smaller, which leaves each field within its struct."""
    share = chance.choice([0.002, 0.01, 0.05])

    def falsify(found):
        number = int(found[0])
        wrong = [0, max(number - 8, 0), number // 2, min(number, 1), min(number, 3)]
        return str(chance.choice(wrong)) if chance.random() < share else found[0]

    return re.sub(r'(?<="offset": )\d+|(?<="size": )[248](?=, "type")', falsify, layout)


@rounds(3, 100)
@pytest.mark.interpreters("2.7", "3.12", "3.14t")
@pytest.mark.needs_dwarf
def test_false_layouts(shared, interpreter, tmp_path, rounds):
    core = shared("core", interpreter, "menagerie", environment=SMALL_RESERVE)
    chance = random.Random(f"{interpreter.name} {rounds}")
    saved, statuses = tmp_path / "layout.json", Counter()
    obhead("layout", interpreter.binary, "--save", saved)
    layout = saved.read_text()
    for command, specimen in turns(core, chance, rounds):
        saved.write_text(falsified(layout, chance))
        statuses[ask(command, core, specimen, chance, "--layout", saved)] += 1
    assert statuses[0] + statuses[3], "every layout was refused"
