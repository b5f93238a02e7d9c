"""Compares `tasks` with the answers of fixtures/programs/expected_waits.py."""

from typing import Any

from harness.checks import check_each
from harness.targets import Target


def by_address(answer: Any) -> dict[str, Any]:
    return {task["object"]["address"]: task for task in answer["tasks"]}


def holders(wait: Any) -> list[Any]:
    return sorted(holder["id"] for holder in wait["holders"])


def check_waits(target: Target) -> dict[str, Any]:
    """Gives the tasks by their address."""
    answer = target.json("tasks")
    tasks = by_address(answer)

    def check(expected: Any) -> None:
        wait = tasks[expected["task"]]["wait"]
        awaited = wait["object"] and wait["object"]["address"]
        assert {
            "task": expected["task"],
            "kind": wait["kind"],
            "object": awaited,
            "holders": holders(wait),
            "timeout": wait["timeout"],
        } == expected, (expected, wait)
        if wait["expression"]:
            assert target.json("print", wait["expression"])["object"]["address"] == awaited

    check_each(target.answers["waits"], check)
    found = [sorted(who["id"] for who in each["members"]) for each in answer["deadlocks"]]
    assert sorted(found) == target.answers["deadlocks"]
    return tasks
