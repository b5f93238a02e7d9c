"""`tasks` on greenlet, gevent, eventlet, trio and AnyIO, and on servers that use them."""

import re
import socket
import time
import tomllib
from contextlib import ExitStack
from dataclasses import replace

import pytest

from harness import conda
from harness.places import FIXTURES
from harness.runners import TIMEOUT_SECONDS, obhead, obhead_json
from harness.task_waits import by_address, check_waits, holders

ENVIRONMENTS = tomllib.loads((FIXTURES / "environments.toml").read_text())


def using(library):
    """Runs a test in each environment that has the library; without --long, only in one."""
    names = [name for name in ENVIRONMENTS if name.startswith("green-")]
    versions = [name.removeprefix("green-") for name in names if library in ENVIRONMENTS[name]]
    marks = {version: [] if version == "3.12" else [pytest.mark.long] for version in versions}
    return pytest.mark.parametrize(
        "python", [pytest.param(each, marks=marks[each]) for each in versions], indirect=True
    )


@pytest.fixture
def python(request, interpreter, tmp_path):
    executable = conda.environment(f"green-{request.param}") / "bin/python"
    version = tuple(map(int, request.param.split(".")))
    own = replace(interpreter, executable=executable, version=version, environment={})
    return own.stripped_copy(tmp_path) if interpreter.stripped else own


pytestmark = pytest.mark.interpreters("default")


def functions(owner):
    return [frame["function"] for frame in owner["frames"]]


def check_greenlets(target):
    tasks = by_address(target.json("tasks", "--locals"))
    running = tasks.pop(target.answers["running"])
    assert (running["running_in"], functions(running)) == (target.pid, ["pause", "report"])
    assert {task["kind"] for task in tasks.values()} == {"greenlet"}
    assert {
        address: [
            [each["function"], each["line"], each["locals"].get("page", {}).get("address")]
            for each in task["frames"]
        ]
        for address, task in tasks.items()
    } == target.answers["frames"]


@using("greenlet")
def test_frames_and_variables_of_greenlets(start, python):
    process = start(python, "greenlets")
    check_greenlets(process)
    deep, frames = max(process.answers["frames"].items(), key=lambda pair: len(pair[1]))
    page = frames[3][2]
    path = "__main__.suspended[0].gr_frame.f_back.f_back.f_back.f_locals['page']"
    for operand in path, f"@{deep}/3:page":
        assert process.json("print", operand)["object"]["address"] == page
    assert path in process.text("why", page)
    assert "held from C" not in process.text("why", "--type", "Page")
    assert process.json("verify")["findings"] == []

    assert process.text("print", "__main__.fresh.gr_frame") == "None\n"
    states = [
        process.text("print", f"__main__.{name}").split(", ")[1]
        for name in ("fresh", "finished", "suspended[1]")
    ]
    line = frames[0][1]
    assert states == ["not started>\n", "finished>\n", f"suspended in suspend at line {line}>\n"]
    assert process.json("stack")["other_stacks"] == ["greenlet"]
    assert process.json("tasks", "--kind", "asyncio")["tasks"] == []
    check_greenlets(process.core())


@using("greenlet")
def test_a_thread_that_is_switching_is_no_damage(start, python):
    process = start(python, "switching_greenlets")
    for _ in range(12):
        assert process.json("verify")["findings"] == []


@using("gevent")
@pytest.mark.parametrize("compiled", [True, pytest.param(False, marks=pytest.mark.long)])
def test_waits_of_gevent(start, python, compiled):
    environment = {} if compiled else {"PURE_PYTHON": "1"}
    process = start(python, "green_waits", "gevent", environment=environment)
    check_waits(process)
    assert process.text("print", "@sleeper/sleep:seconds") == "1000\n"


@using("eventlet")
def test_waits_of_eventlet(start, python):
    check_waits(start(python, "green_waits", "eventlet").core())


@using("trio")
def test_tasks_of_trio(start, python):
    process = start(python, "trio_tasks")
    tasks = check_waits(process)
    assert {address: task["name"] for address, task in tasks.items()} == process.answers["names"]
    assert {task["kind"] for task in tasks.values()} == {"trio"}
    (child,) = process.json("tasks", "--task", "child")["tasks"]
    assert functions(child)[-1] == "hold"
    lock = process.json("print", "@child/hold:primitive")["object"]
    assert lock["address"] == child["wait"]["object"]["address"]
    assert process.json("stack")["other_stacks"][0] == "trio"


def test_tasks_of_anyio(start, interpreter):
    executable = conda.environment("corpus-sample") / "bin/python"
    python = replace(interpreter, executable=executable, version=(3, 12), environment={})
    check_waits(start(python, "anyio_tasks"))


def request(connections, server, path):
    connection = connections.enter_context(socket.create_connection(server.answers["address"]))
    connection.sendall(f"GET /{path} HTTP/1.1\r\nHost: shop\r\n\r\n".encode())
    return connection


def ask_until(command, pid, key, is_ready):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not is_ready(owners := obhead_json(command, pid, status=(0, 3))[key]):
        assert time.monotonic() < deadline, owners
        time.sleep(0.1)
    return owners


def waiting_for(kind, owners):
    return [owner for owner in owners if owner["wait"] and owner["wait"]["kind"] == kind]


@using("gunicorn")
def test_gunicorn_leads_to_the_blocking_line_and_the_holder(start, python):
    server = start(python, "gevent_server")
    worker = server.answers["pid"]
    with ExitStack() as connections:
        for _ in range(300):
            request(connections, server, "rates")
        assert b"200 OK" in request(connections, server, "health").recv(100)
        ask_until("tasks", worker, "tasks", lambda tasks: len(waiting_for("lock", tasks)) == 299)
        waiters, holder = obhead("tasks", worker, "--limit=2").stdout.split("\n\n")[:2]
        assert "`obhead tasks`" in obhead("stack", worker).stdout
    assert waiters.startswith("299 greenlets: ")
    assert "with rates_lock:" in waiters
    address = re.search(r"held by \w+ (0x\w+)", waiters)[1]
    assert holder.startswith(f"Greenlet at {address}")
    assert "return backend.recv(1)" in holder


@using("uvicorn")
def test_uvicorn_leads_to_the_holders_of_its_connections(start, python):
    server = start(python, "pool_server")

    def in_backend(tasks):
        return [task for task in tasks if "call_backend" in functions(task)]

    def waiters(owners):
        return waiting_for("connection", owners)

    with ExitStack() as connections:
        for path in "connection", "session", "repository":
            request(connections, server, path)
        holding = in_backend(ask_until("tasks", server, "tasks", lambda t: len(in_backend(t)) == 3))
        for path in ["session"] * 5 + ["thread"] * 5:
            request(connections, server, path)
        tasks = ask_until("tasks", server, "tasks", lambda tasks: len(waiters(tasks)) == 5)
        threads = ask_until(
            "stack",
            server,
            "threads",
            lambda threads: (len(waiters(threads)), len(waiting_for("event", threads))) == (2, 3),
        )
        text = server.text("tasks")

    for task in waiters(tasks):
        assert task["wait"]["object"]["address"] == server.answers["async"]
        assert holders(task["wait"]) == sorted(each["object"]["address"] for each in holding)
        names = functions(task)
        assert names.index("_do_get") < names.index("greenlet_spawn") < names.index("with_session")
    driven = [task for task in tasks if task["part_of"]]
    assert {task["part_of"]["id"] for task in driven} == set(by_address({"tasks": waiters(tasks)}))
    assert all(task["kind"] == "greenlet" and "_do_get" in functions(task) for task in driven)
    for thread in waiters(threads):
        assert thread["wait"]["object"]["address"] == server.answers["blocking"]
        assert holders(thread["wait"]) == sorted(t["id"] for t in waiting_for("event", threads))

    (group,) = [part for part in text.split("\n\n") if "a connection from" in part]
    assert 'await session.execute(text("select 1"))' in group
    assert all(f'"{task["name"]}"' in group for task in holding)
