"""`tasks` against what asyncio says of its own."""

import re

import pytest

from harness.checks import check_each
from harness.task_waits import check_waits

pytestmark = pytest.mark.interpreters.with_args(lambda python: python.version >= (3,))


def functions(task):
    return [frame["function"] for frame in task["frames"]]


@pytest.mark.kinds("live", "core")
@pytest.mark.parametrize("maker", ["c", "python"])
def test_tasks_are_asyncios_own(shared, kind, interpreter, maker):
    target = shared(kind, interpreter, "tasks", maker)
    listed = target.json("tasks", "--locals")["tasks"]
    by_address = {task["object"]["address"]: task for task in listed}
    expected = dict(target.answers)
    if interpreter.version >= (3, 14) and maker == "c":  # It unlists those that are done.
        expected = {name: task for name, task in expected.items() if task["state"] == "pending"}
    assert len(listed) == len(by_address)
    assert set(by_address) >= {task["address"] for task in expected.values()}
    assert set(by_address) <= {task["address"] for task in target.answers.values()}
    ours = {name: by_address[task["address"]] for name, task in expected.items()}

    def check(name):
        task, theirs = ours[name], expected[name]
        assert (task["name"], task["state"]) == (theirs["name"], theirs["state"])
        assert (task["awaiting"] and task["awaiting"]["address"]) == theirs["awaiting"]
        if name not in ("main", "consume"):  # cr_await does not lead into these.
            assert [[f["function"], f["line"]] for f in task["frames"]] == theirs["frames"]

    check_each({name: name for name in expected}, check)
    assert listed[0] is ours["main"]
    assert ours["main"]["running_in"] == target.pid
    assert functions(ours["main"]) == ["pause", "report", "main"]
    assert functions(ours["consume"]) == ["fetch", "stream", "consume"]
    assert ours["handler 3"]["frames"][1]["locals"]["request"]["repr"] == "{'key': 3}"
    assert [future["address"] for future in ours["fan_out"]["gathering"]] == [
        expected[side]["address"] for side in ("left", "right")
    ]
    if "fail" in ours:
        assert ours["fail"]["exception"]["repr"] == "KeyError('lost')"
        assert ours["fail"]["traceback"][0]["source"] == 'raise KeyError("lost")'


@pytest.mark.interpreters("default")
def test_text_groups_tasks_and_names_what_they_await(shared, interpreter):
    target = shared("live", interpreter, "tasks", "c")
    child = target.answers["child"]
    text = target.text("tasks")
    assert text.startswith('7 tasks: "Task-2" at ')
    assert target.text("tasks", "--limit=1").startswith('7 tasks: "Task-2" at ')
    assert f'Waits for the end of task "{child["name"]}"\n' in text
    left, right = (target.answers[side]["name"] for side in ("left", "right"))
    assert f'Waits for the end of task "{left}", task "{right}"\n' in text
    assert "raised KeyError('lost')\n  #0   fail  " in text
    assert target.text("tasks", "--all").count("\nTask ") == len(target.answers) - 1
    assert target.text("print", "__main__.tasks['child']._coro.cr_frame.f_locals['request']") == (
        "{'key': 'child'}\n"
    )


@pytest.mark.interpreters("3.6", "3.12", "3.14t")
def test_paths_and_option_reach_a_waiting_task(shared, interpreter):
    target = shared("core", interpreter, "tasks", "c")
    child = target.answers["child"]
    for word in filter(None, (child["name"], child["address"])):
        assert target.text("print", f"@{word}/1:request") == "{'key': 'child'}\n"
        assert target.text("print", f"@{word}/fetch:key") == "'child'\n"
        (task,) = target.json("tasks", "--task", word, "--locals")["tasks"]
        assert task["object"]["address"] == child["address"]
        assert task["frames"][0]["locals"]["key"]["repr"] == "'child'"
    choice = re.search(r"more than one task; name one, as in (\S+)", target.error("print", "@key"))
    assert target.text("print", choice[1])
    assert "no task has" in target.error("print", "@Task-999/0:key")
    assert "no task has the name" in target.error("tasks", "--task", "Task-999")
    assert target.json("stack")["other_stacks"] == ["asyncio"]


@pytest.mark.kinds("live")
@pytest.mark.interpreters("3.6", "3.10", "3.12", "3.15")
@pytest.mark.program("task_cycles")
def test_exactly_the_cycles_are_deadlocks(target):
    check_waits(target)


@pytest.mark.long
@pytest.mark.kinds("core")
@pytest.mark.program("task_cycles")
def test_exactly_the_cycles_are_deadlocks_everywhere(target):
    check_waits(target)


@pytest.mark.kinds("live")
@pytest.mark.program("hung_tasks")
def test_locks_and_queues_are_named(target):
    listed = {task["object"]["address"]: task for task in target.json("tasks")["tasks"]}

    def check(expected):
        address, *lists = expected
        ours = [listed[address][key] for key in ("waiting_for", "entered")]
        assert [[ref["address"] for ref in refs] for refs in ours] == lists

    check_each(target.answers, check)


@pytest.mark.interpreters("default")
@pytest.mark.kinds("live")
@pytest.mark.program("hung_tasks")
def test_text_shows_a_deadlock_and_groups_by_what_is_shared(target):
    tasks = {task["object"]["address"]: task for task in target.json("tasks")["tasks"]}
    groups = target.text("tasks").split("\n\n")

    def group_of(label):
        (group,) = [each for each in groups if f" at {target.answers[label][0]}" in each]
        return group

    for one, other in ("left first", "right first"), ("right first", "left first"):
        holder = tasks[target.answers[other][0]]["name"]
        assert f'(asyncio.locks.Lock), held by task "{holder}"  (deadlocked)' in group_of(one)
    assert groups[0].startswith("Deadlock between 2 tasks\n")
    assert re.match(r"3 tasks: .*\n  All wait for \S+ \(asyncio.locks.Event\)", group_of("event 0"))
    assert re.match(r"3 tasks: .*\n  Each has its own wait.*__main__.Inbox", group_of("get 0"))
    assert re.search(r"the completion of \S+ \(asyncio.queues.Queue\)", group_of("join"))


@pytest.mark.interpreters("2.7", "3.6", "3.14")
@pytest.mark.kinds("live")
def test_a_program_without_asyncio(target):
    assert target.json("tasks")["tasks"] == []
    assert target.json("stack")["other_stacks"] == []
