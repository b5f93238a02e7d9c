"""--children: the answers for a tree of processes, their groups, and the waits between them."""

import json
import os
import re
import signal
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from harness import conda
from harness.places import OBHEAD
from harness.runners import TIMEOUT_SECONDS, obhead_error, obhead_json, run
from harness.targets import Process

pytestmark = pytest.mark.interpreters("default")


def descendants(pid):
    found = [pid]
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += [
                each for child in path.read_text().split() for each in descendants(int(child))
            ]
    return found


def settle(root, size):
    """Returns once the tree has this many processes, and none of their threads runs."""

    def look():
        pids = descendants(root.pid)
        paths = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/status")]
        with suppress(OSError):
            text = "".join(path.read_text() for path in paths)
            if len(pids) == size and not re.search(r"State:\s[RD]", text):
                return re.findall(r"ctxt_switches:\s(\d+)", text)
        return None

    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (before := look()) or before != look():
        assert time.monotonic() < deadline, "the tree never came to rest"
        time.sleep(0.01)
    return root


@pytest.fixture
def tree(interpreter, tmp_path):
    """Starts a program in a process group of its own, all of which ends with the test."""
    with ExitStack() as stack:

        def start(*arguments, program="family", python=interpreter, launcher=()):
            root = Process(python, tmp_path, program, *arguments, launcher=["setsid", *launcher])
            stack.enter_context(root)
            stack.callback(os.killpg, root.pid, signal.SIGKILL)
            return root

        yield start


def ids(whos):
    assert {who["kind"] for who in whos} <= {"process"}
    return [who["id"] for who in whos]


def waits(answer):
    return {(w["process"]["id"], w["kind"], *ids(w["holders"])) for w in answer["waits"]}


def groups(text):
    return [set(map(int, pids.split(", "))) for pids in re.findall(r"are alike: ([\d, ]+)", text)]


def by_pid(answer):
    return {process["pid"]: process for process in answer["processes"]}


@pytest.mark.interpreters("2.7", "3.12", "debian")
def test_each_python_process_has_its_own_answer(tree):
    root = settle(tree("workers"), 9)
    named = root.answers
    answer = root.json("stack", "--children")
    processes = by_pid(answer)
    skipped = {each["pid"]: each["reason"] for each in answer["skipped"]}
    assert skipped == {named["zombie"]: "exited", named["shell"]: "not-python"}
    assert sorted([*processes, *skipped]) == sorted(descendants(root.pid))
    assert answer["processes"][0]["pid"] == root.pid
    behind_shell = processes[descendants(named["shell"])[1]]
    assert (behind_shell["parent"], behind_shell["command_line"][-1]) == (named["shell"], "serve")
    for pid, process in processes.items():
        (thread,) = process["threads"]
        assert thread["frames"] == obhead_json("stack", pid)["threads"][0]["frames"]
        assert bool(process["deadlocks"]) == (pid == named["stuck"])
    assert answer["deadlocks"] == []


def test_text_shows_like_workers_once(tree):
    root = settle(tree("workers"), 9)
    text = root.text("stack", "--children")
    assert groups(text) == [set(root.answers["alike"])]
    assert text.count("Thread ") == 5
    assert re.search(rf"{root.answers['stuck']} +1 thread, deadlock", text)
    assert root.text("stack", "--children", "--all").count("Thread ") == 7
    assert groups(root.text("stack", "--children", "--locals")) == []
    assert len(groups(root.text("tasks", "--children"))[0]) == 7


def test_an_option_may_match_in_one_process_only(tree):
    root = settle(tree("workers"), 9)
    wanted = root.answers["hoarder"]
    assert list(by_pid(root.json("stack", "--children", "--thread", wanted))) == [wanted]
    assert "nobody" in root.error("stack", "--children", "--thread", "nobody")


def test_memory_has_the_kernels_sizes_of_each_worker(tree):
    root = settle(tree("workers"), 9)
    answer = root.json("memory", "--children")
    for pid, process in by_pid(answer).items():
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        kernel = {key: int(size) << 10 for key, size in re.findall(r"(\w+): +(\d+) kB", rollup)}
        # Other programs come and go, and change who shares the pages of files.
        slack = kernel["Rss"] - kernel["Anonymous"] + (1 << 20)
        assert process["resident"] == pytest.approx(kernel["Rss"], abs=1 << 20)
        assert process["private"] == pytest.approx(kernel["Private_Dirty"], abs=slack)
        assert process["proportional"] == pytest.approx(kernel["Pss"], abs=slack)
    for key in "private", "proportional":
        assert answer["total"][key] == sum(process[key] for process in answer["processes"])
    hoarder = root.answers["hoarder"]
    assert by_pid(answer)[hoarder]["private"] > 15 << 20
    text = root.text("memory", "--children")
    assert any(group >= set(root.answers["alike"]) for group in groups(text))
    assert f"Process {hoarder}:" in text


def test_children_that_come_and_go_do_not_end_the_command(tree):
    root = tree("churn")
    for _ in range(10):
        answer = root.json("stack", "--children", status=(0, 3))
        assert root.pid in by_pid(answer)
        assert answer["deadlocks"] == []


def test_a_child_that_cannot_be_read_leaves_the_rest(tree):
    unprivileged = ["setpriv", "--bounding-set=-sys_ptrace"] if os.getuid() == 0 else []
    root = settle(tree("hidden_child", launcher=unprivileged), 3)
    done = run([*unprivileged, OBHEAD, "stack", root, "--children", "--json"], status=3)
    answer = json.loads(done.stdout)
    assert list(by_pid(answer)) == [root.pid, root.answers["open"]]
    (skipped,) = answer["skipped"]
    assert (skipped["pid"], skipped["reason"]) == (root.answers["hidden"], "unreadable")
    assert skipped["message"] in answer["reasons"][0]


def test_the_root_need_not_be_python(tree):
    shell = settle(tree("workers"), 9).answers["shell"]
    assert list(by_pid(obhead_json("stack", shell, "--children"))) == descendants(shell)[1:]
    child = settle(tree("unread", "yes"), 2).answers["child"]
    assert "runs Python" in obhead_error("stack", child, "--children")


@pytest.mark.parametrize(
    ("case", "awaited"),
    [(["unread"], "pipe-write"), (["unread", "yes"], "pipe-write"), (["unclosed"], "pipe-read")],
)
def test_a_parent_and_a_child_that_wait_for_each_other(tree, case, awaited):
    root = settle(tree(*case), 2)
    child = root.answers["child"]
    answer = root.json("stack", "--children")
    (deadlock,) = answer["deadlocks"]
    assert (deadlock["kind"], ids(deadlock["members"])) == ("cycle", [root.pid, child])
    assert waits(answer) == {(root.pid, "child", child), (child, awaited, root.pid)}
    assert "Deadlock between 2 processes" in root.text("stack", "--children")


def test_a_join_before_the_queue_is_drained(tree):
    root = settle(tree("undrained_queue"), 3)
    (deadlock,) = root.json("stack", "--children")["deadlocks"]
    assert ids(deadlock["members"]) == [root.pid, *root.answers["children"]]


@pytest.mark.parametrize(
    "case", ["unread_with_thread", "unread_with_alarm", "supervisor", "awaited_event"]
)
def test_a_cycle_that_a_thread_or_a_signal_may_end_is_no_deadlock(tree, case):
    root = settle(tree(case), 2)
    answer = root.json("stack", "--children")
    assert len(waits(answer)) == 2
    assert answer["deadlocks"] == []


def test_a_reader_outside_the_tree_may_end_the_cycle(tree):
    root = settle(tree("unread", "yes"), 2)
    child = root.answers["child"]
    with open(f"/proc/{child}/fd/1", "rb"):
        answer = root.json("stack", "--children")
    assert (child, "pipe-write", root.pid, os.getpid()) in waits(answer)
    assert answer["deadlocks"] == []


def test_a_pipeline_leads_to_its_slow_stage(tree):
    root = settle(tree("pipeline"), 3)
    first, second = root.answers["first"], root.answers["second"]
    answer = root.json("stack", "--children")
    assert waits(answer) == {(root.pid, "child", second), (first, "pipe-write", second)}
    assert ids(by_pid(answer)[first]["threads"][0]["wait"]["holders"]) == [second]
    assert answer["deadlocks"] == []


@pytest.mark.parametrize(("method", "size"), [("fork", 4), ("spawn", 5), ("forkserver", 6)])
def test_an_idle_pool_is_no_deadlock(tree, method, size):
    root = settle(tree("idle_pool", method), size)
    # Under Yama, the pool's own helpers cannot be read.
    answer = root.json("stack", "--children", status=(0, 3))
    workers = set(root.answers["workers"])
    assert workers < by_pid(answer).keys()
    assert answer["deadlocks"] == []
    # One worker reads the pipe, and the others wait for its lock.
    (group,) = groups(root.text("stack", "--children", status=(0, 3)))
    assert group < workers


def test_gunicorn(tree, interpreter):
    executable = conda.environment("green-3.12") / "bin/python"
    python = replace(interpreter, executable=executable, version=(3, 12), environment={})
    master = tree(program="gevent_server", python=python)
    answer = master.json("tasks", "--children")
    assert list(by_pid(answer)) == [master.pid, master.answers["pid"]]
    assert answer["deadlocks"] == []


@pytest.mark.kinds("core")
def test_a_core_holds_one_process(target):
    (process,) = target.json("stack", "--children")["processes"]
    assert process["pid"] == target.pid
    assert process["threads"] == target.json("stack")["threads"]
    assert "holds one process" in target.text("stack", "--children")
