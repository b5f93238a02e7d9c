"""What each thread waits for, who holds that, and the deadlocks among them."""

import fcntl
import os
import signal
import time

import pytest

from harness.checks import check_each
from harness.runners import obhead, obhead_json

# They differ in how `with` is recorded, in what a lock is, and in what join() waits on.
DIFFERENT = ("2.7", "3.8", "debian", "3.13", "3.14t", "3.15")
on_different = pytest.mark.interpreters(*DIFFERENT)


def threads_of(answer):
    return {thread["name"]: thread for thread in answer["threads"]}


def names(whos):
    return sorted(who["name"] for who in whos)


def eventually(question):
    deadline = time.monotonic() + 30
    while not (answer := question()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return answer


def check_waits(target):
    answer = target.json("stack")
    threads = threads_of(answer)
    # Only symbols lead to the lock of Python 2's imports.
    has_import_lock = target.interpreter.version >= (3,) or not target.interpreter.stripped

    def check(case):
        name, (kind, address, path, holders, timeout) = case
        if kind == "import" and not has_import_lock:
            kind, holders = "system-call", []
        wait = threads[name]["wait"]
        assert (threads[name]["state"], wait["kind"]) == ("waiting", kind)
        assert wait["timeout"] == timeout
        assert names(who for who in wait["holders"] if who["kind"] == "thread") == holders
        if address:
            assert (wait["object"]["address"], wait["expression"]) == (address, path)

    check_each({case[0]: case for case in target.answers["waits"].items()}, check)
    assert answer["deadlocks"] == []
    assert not any(thread["collecting"] for thread in answer["threads"])


def check_deadlocks(target):
    answer = target.json("stack")
    assert {each["kind"] for each in answer["deadlocks"]} == {"cycle"}
    assert (
        sorted(names(each["members"]) for each in answer["deadlocks"]) == target.answers["cycles"]
    )
    if answer["threads"][0]["collecting"] is None:
        assert target.interpreter.stripped
        assert target.interpreter.version < (3, 9)
    else:
        collectors = names(thread for thread in answer["threads"] if thread["collecting"])
        assert collectors == target.answers["collector"]


def check_graphs(target):
    answer = target.json("stack")
    found = [
        [d["kind"], names(d["members"]), names(d["stuck_behind"])] for d in answer["deadlocks"]
    ]
    assert sorted(found) == target.answers["deadlocks"]
    assert {kind for kind, *_ in found} == {"cycle", "holder-gone"}
    holders = {
        thread["name"]: who["name"]
        for thread in answer["threads"]
        for who in thread["wait"]["holders"]
        if who["kind"] == "thread" and "fate" not in who
    }
    assert holders == target.answers["holders"]


CHECKS = [
    (check_waits, ["waiting"]),
    (check_deadlocks, ["deadlocks"]),
    (check_graphs, ["lock_graphs", 1, 30]),
]
each_check = pytest.mark.parametrize(
    ("check", "program"), CHECKS, ids=[program[0] for _, program in CHECKS]
)


@on_different
@each_check
def test_a_process(shared, interpreter, check, program):
    check(shared("live", interpreter, *program))


@pytest.mark.interpreters("default")
@pytest.mark.kinds("core", "gcore")
def test_a_core(shared, kind, interpreter):
    check_waits(shared(kind, interpreter, "waiting"))


@pytest.mark.long
@each_check
def test_every_python_and_target(shared, kind, interpreter, check, program):
    check(shared(kind, interpreter, *program))


@pytest.mark.long
@pytest.mark.interpreters("3.10", "3.12", "3.14")
@pytest.mark.parametrize("first", range(100, 1100, 100))
def test_more_lock_graphs(start, interpreter, first):
    check_graphs(start(interpreter, "lock_graphs", first, first + 99))


@pytest.mark.interpreters("default")
def test_a_snapshot_keeps_calls_and_times(shared, interpreter, tmp_path):
    process = shared("live", interpreter, "waiting")
    process.text("snapshot", "-o", tmp_path / "saved")

    def facts(target):
        threads = obhead_json("stack", target)["threads"]
        return [(each["state"], each["wait"]["kind"], each["cpu_seconds"]) for each in threads]

    assert facts(tmp_path / "saved") == facts(process)


@pytest.mark.interpreters("default")
def test_what_is_behind_a_system_call(shared, interpreter):
    process = shared("live", interpreter, "waiting")
    waits = {name: thread["wait"] for name, thread in threads_of(process.json("stack")).items()}
    client, server = process.answers["client"], process.answers["server"]
    assert waits["receive"]["detail"].endswith(f"(TCP {client} to {server})")
    assert waits["accept"]["detail"].endswith(f"(TCP listening on {server})")
    assert waits["write"]["detail"].startswith("write() on fd 4 (pipe:[")
    child = {"kind": "process", "id": process.answers["child"], "name": "cat"}
    assert waits["read"]["holders"] == waits["child"]["holders"] == [child]


@pytest.mark.interpreters("default")
def test_the_holder_of_a_file_lock(start, interpreter, tmp_path):
    program = tmp_path / "locker.py"
    program.write_text(
        "import fcntl, fixture\nfile = open(__file__)\n"
        "fixture.announce()\nfcntl.flock(file, fcntl.LOCK_EX)"
    )
    with program.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        process = start(interpreter, program)
        wait = eventually(lambda: process.json("stack")["threads"][0]["wait"])
    assert wait["detail"] == f"flock() on fd 3 ({program})"
    assert [who["id"] for who in wait["holders"]] == [os.getpid()]


@pytest.mark.interpreters("3.8", "debian", "3.14")
def test_a_signal_handler_the_gil_and_a_fork(start, interpreter):
    children = start(interpreter, "deadlocks", "children").answers

    def deadlock_in(name):
        [deadlock] = eventually(lambda: obhead_json("stack", children[name])["deadlocks"])
        holders = obhead_json("stack", children[name])["threads"][0]["wait"]["holders"]
        return deadlock["kind"], [(who["name"], who.get("fate")) for who in holders]

    try:
        assert deadlock_in("handler") == ("cycle", [("MainThread", None)])
        assert deadlock_in("gil") == ("cycle", [("worker", None)])
        assert deadlock_in("rlock") == ("holder-gone", [("metrics", "lost-in-fork")])
        assert deadlock_in("lock") == ("holder-gone", [])
        assert "which did not survive the fork" in obhead("stack", children["rlock"]).stdout
    finally:
        for child in children.values():
            os.kill(child, signal.SIGKILL)


@pytest.mark.interpreters("default")
def test_text_and_options(shared, interpreter):
    process = shared("live", interpreter, "deadlocks")
    text = process.text("stack")
    assert text.startswith("Deadlock between 2 threads\n")
    assert text.count("(deadlocked)") == sum(map(len, process.answers["cycles"]))
    assert "Deadlock: a thread waits for itself" in text
    assert "Waits for __main__.CACHE (_thread.lock), held by thread" in text
    assert "is collecting garbage" in text
    whole = process.json("stack")["deadlocks"]
    for options in (["--limit", 1], ["--thread", "MainThread"]):
        answer = process.json("stack", *options)
        assert (len(answer["threads"]), answer["deadlocks"]) == (1, whole)


@pytest.mark.interpreters("default")
def test_a_path_from_a_variable_leads_to_the_object(shared, interpreter):
    process = shared("live", interpreter, "deadlocks")
    for name in ("logging 1", "logging 2", "stepped out"):
        thread = threads_of(process.json("stack"))[name]
        wait = thread["wait"]
        assert wait["expression"].startswith(f"@{thread['id']}/")
        assert process.json("print", wait["expression"])["object"] == wait["object"]


def once_spinning(process):
    def look():
        threads = threads_of(process.json("stack"))
        return threads["spinner"]["cpu_seconds"] > 0.03 and threads

    return eventually(look)


@pytest.mark.interpreters("2.7", "3.6", "debian", "3.14")
def test_threads_wait_for_a_gil_that_c_keeps(start, interpreter):
    process = start(interpreter, "spinning", "with-gil")
    once_spinning(process)
    for threads in (once_spinning(process), threads_of(process.core().json("stack"))):
        assert (threads["spinner"]["state"], threads["spinner"]["wait"]) == ("running", None)
        assert threads["spinner"]["cpu_seconds"] > 0.02 > threads["sleeper"]["cpu_seconds"]
        if interpreter.version >= (3,) or not interpreter.stripped:
            assert threads["napper"]["state"] == "waiting-for-gil"
            assert names(threads["napper"]["wait"]["holders"]) == ["spinner"]


@pytest.mark.interpreters("default")
def test_samples_tell_stuck_from_busy(start, interpreter):
    process = start(interpreter, "spinning", "without-gil")
    assert once_spinning(process)["spinner"]["state"] == "running"
    threads = threads_of(process.json("stack", "--sample", "600ms"))
    sampled = {name: thread["sampled"] for name, thread in threads.items()}
    activities = [sampled[name]["activity"] for name in ("spinner", "napper", "sleeper")]
    assert activities == ["busy", "waking", "asleep"]
    [stack] = sampled["spinner"]["stacks"]
    assert (stack["share"], stack["frames"][0]["function"]) == (1, "spin")
    assert sum(each["share"] for each in sampled["napper"]["stacks"]) == pytest.approx(1, abs=0.01)
    text = process.text("stack", "--sample", "50ms", "--thread", "spinner")
    assert "Busy: at these lines in all" in text
    assert "needs a running process" in process.core().error("stack", "--sample", "1s")
