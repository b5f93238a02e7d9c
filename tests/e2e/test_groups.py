"""`retained --by`, and groups as rows of plain `retained`."""

import pytest

from harness import conda
from harness.interpreters import Interpreter

MIB = 1 << 20

small_holders = pytest.mark.program("many_small_holders")
python_3 = pytest.mark.interpreters.with_args(lambda python: python.version >= (3,))


def groups_of(target, *options):
    return {row["name"]: row for row in target.json("retained", *options)["groups"]}


def pick(row, keys):
    return {key: row[key] for key in keys}


@pytest.mark.program("tangle")
@pytest.mark.interpreters("2.7", "3.12", "3.14t")
@pytest.mark.kinds("live")
def test_a_class_retains_what_is_unreachable_without_its_instances(target):
    groups = groups_of(target, "--by", "type")
    expected = target.answers
    assert {name: pick(groups[name], row) for name, row in expected.items()} == expected


def place(target, function):
    return f"{function} at {target.answers['file']}:{target.answers['lines'][function]}"


def check_tasks(target):
    groups = groups_of(target, "--by", "task")
    for function, member, count, size in (
        ("checkout", "task", 1000, 9 * MIB),
        ("refund", "task", 500, 2 * MIB),
        ("work", "thread", 10, MIB),
    ):
        row = groups[place(target, function)]
        assert (row["member"], row["count"]) == (member, count)
        assert size < row["retained"] < size + count * (2500 if member == "task" else 10000)


@small_holders
@pytest.mark.interpreters("3.8", "3.12", "3.14t")
@pytest.mark.kinds("live")
def test_by_task(target):
    check_tasks(target)


@pytest.mark.long
@small_holders
@python_3
@pytest.mark.kinds("core")
def test_by_task_on_every_python(target):
    check_tasks(target)


@small_holders
@pytest.mark.interpreters("3.8", "3.12", "3.14t")
@pytest.mark.kinds("live")
def test_by_module(target):
    groups = groups_of(target, "--by", "module")
    assert groups["ledger"]["count"] == 2
    assert 6 * MIB < groups["ledger"]["retained"] < 6 * MIB + 20_000
    assert "ledger.inner" not in groups
    assert groups["__main__"]["retained"] > 18 * MIB


def check_sites(target):
    groups = groups_of(target, "--by", "site")
    expected = target.answers["sites"]
    assert len(expected) >= 6
    assert {name: pick(groups[name], row) for name, row in expected.items()} == expected
    for name, row in expected.items():
        assert groups[name]["retained"] >= row["traced_bytes"] * 0.98
    assert [name for name in groups if name in expected] == list(expected)


@pytest.mark.program("traced")
@pytest.mark.interpreters("3.8", "debian", "3.12", "3.15")
@pytest.mark.kinds("live")
def test_by_site(target):
    check_sites(target)


@pytest.mark.long
@pytest.mark.program("traced")
@python_3
@pytest.mark.kinds("core")
def test_by_site_on_every_python(target):
    check_sites(target)


@pytest.mark.interpreters("default")
@pytest.mark.kinds("live")
def test_by_site_without_tracemalloc(target):
    assert "PYTHONTRACEMALLOC=1" in target.error("retained", "--by", "site")


@pytest.mark.program("traced")
@pytest.mark.interpreters("3.8", "debian", "3.12", "3.15")
@pytest.mark.kinds("live")
def test_why_says_where_its_object_was_allocated(target):
    frames = target.json("why", "__main__.kept[2]")["allocated"]
    assert [[frame["file"], frame["line"]] for frame in frames] == target.answers["frames"]
    assert "Allocated at {}:{}\n".format(*target.answers["frames"][0]) in target.text(
        "why", "__main__.kept[2]"
    )
    assert target.json("why", "__main__.untraced")["allocated"] == []


@small_holders
@pytest.mark.interpreters("3.8", "3.12", "3.14t")
@pytest.mark.kinds("live")
def test_groups_explain_what_no_single_holder_does(target):
    answer = target.json("retained")
    groups = {row["name"]: row for row in answer["groups"]}
    for name, kind, count, size in (
        (place(target, "checkout"), "task", 1000, 9 * MIB),
        ("__main__.Session", "type", 1000, 4 * MIB),
        ("__main__.Upload", "type", 40, 3.99 * MIB),
        ("cyclic garbage", "garbage", 3000, 3 * MIB),
    ):
        assert groups[name]["kind"] == kind
        assert count <= groups[name]["count"] < 1.5 * count
        assert size < groups[name]["retained"] < size + 2500 * 1000

    assert not any("uploads[" in row["expression"] for row in answer["holders"])
    whole = answer["bytes"] + answer["native_bytes"]
    rows = answer["holders"] + answer["groups"] + answer["shared"]
    assert 0.85 * answer["bytes"] < sum(row["retained"] for row in rows) <= whole
    assert sum(row["retained"] for row in answer["shared"]) < 0.2 * whole
    assert f"1,000 tasks in {place(target, 'checkout')}" in target.text("retained").splitlines()[1]


@pytest.mark.interpreters("default")
def test_plain_containers_make_no_group(start, interpreter):
    process = start(interpreter, "shared_growth")
    process.resume()
    answer = process.json("retained")
    assert answer["shared"][0]["types"][0]["type"] == "bytearray"
    assert all(row["retained"] < MIB for row in answer["groups"])


@pytest.mark.interpreters("default")
def test_stuck_requests_of_fastapi(start, interpreter):
    python = Interpreter("fastapi", (3, 12), conda.environment("corpus-sample") / "bin/python")
    answer = start(python, "stuck_requests").json("retained")
    first = answer["groups"][0]
    assert (first["count"], first["name"].split()[0]) == (2000, "add")
    assert first["retained"] > max(2 * 2000 * 9999, answer["bytes"] / 2)
    assert sum(row["retained"] for row in answer["shared"]) < answer["bytes"] / 4


@pytest.mark.interpreters("default")
def test_greenlets_and_the_tasks_of_trio(start, interpreter):
    python = Interpreter("green", (3, 12), conda.environment("green-3.12") / "bin/python")
    rows = start(python, "waiting_crowds").json("retained", "--by", "task")["groups"][:2]
    assert [(row["name"].split()[0], row["count"]) for row in rows] == [
        ("serve", 100),
        ("fetch", 100),
    ]
    assert [row["retained"] // MIB for row in rows] == [10, 5]


@small_holders
@pytest.mark.interpreters("default")
@pytest.mark.kinds("live")
def test_a_group_has_the_native_memory_of_its_members(target):
    (holder,) = target.json("retained", "__main__.streams")["holders"]
    group = groups_of(target, "--by", "type")["__main__.Stream"]
    assert group["native_bytes"] == holder["native_bytes"] > 4 * 65536
    assert group["retained"] == group["python_bytes"] + group["native_bytes"]


@small_holders
@pytest.mark.interpreters("default")
@pytest.mark.kinds("gcore")
def test_gdb_gives_what_the_shell_gives(gdb, target):
    gdb.open(target)
    for words in (
        "retained --by task",
        "retained --by module",
        "waste",
        "why __main__.by_number[0]",
    ):
        assert gdb.json(words) == target.json(*words.split())
