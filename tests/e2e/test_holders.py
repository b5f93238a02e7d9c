"""The reference graph, through why, referrers, retained and diff."""

import re

import pytest

from harness.checks import check_each
from harness.runners import obhead, obhead_json

pytestmark = pytest.mark.program("holders")


def matches(pattern, expression):
    return re.fullmatch(".*".join(map(re.escape, pattern.split("..."))), expression)


@pytest.mark.kinds("core")
def test_why_gets_through_every_holder(target):
    paths = target.json("why", "--type", "Leak")["paths"]
    by_end = {path["steps"][-1]["object"]["address"]: path for path in paths}

    def check(case):
        path = by_end.get(case["address"])
        if not case["expression"]:
            assert path is None
            return
        assert matches(case["expression"], path["expression"]), path["expression"]
        assert any(step["inferred"] for step in path["steps"]) == ("<+" in case["expression"])
        if not re.search("[<{]", case["expression"]):
            assert path["operand"] == path["expression"]
        assert target.json("print", path["operand"])["object"]["address"] == case["address"]

    check_each(target.answers["cases"], check)


def test_why_one_object(target):
    case = target.answers["cases"]["nested"]
    (path,) = target.json("why", case["address"])["paths"]
    assert path["expression"] == case["expression"]
    assert [step["via"] for step in path["steps"]] == [
        *("__main__", ".nested", "['k']", "[1]", "[0]", ".content")
    ]


@pytest.mark.kinds("core")
def test_why_without_a_path(target):
    for root, words in (("garbage", "cyclic garbage"), ("c", "held from C")):
        address = target.answers["cases"][root]["address"]
        answer = target.json("why", address)
        assert (answer["paths"], answer["root"]) == ([], root)
        assert words in target.text("why", address)


@pytest.mark.kinds("core")
def test_why_merges_paths(target):
    answer = target.json("why", "--type", "Entry")
    assert {path["expression"]: path["count"] for path in answer["paths"]} == {
        "__main__.application.sessions[*].content[*]": 6000,
        "__main__.chain.following….entry": 3999,
        "__main__.chain.entry": 1,
        "__main__.also_shared[*]": 7,
    }


@pytest.mark.kinds("core")
def test_merged_paths_lose_no_step(target, interpreter):
    cell = f"{'__closure__' if interpreter.version >= (3,) else 'func_closure'}[0].cell_contents"
    assert {path["expression"] for path in target.json("why", "--type", "Callback")["paths"]} == {
        f"__main__.middleware.{cell}.a.{cell}[*]",
        "__main__.deep.a.b.c.d.e.f.g.h.i.j.k.l[0].m.n[*]",
        "__main__.detour.x….y.z.x….w[*]",
    }


@pytest.mark.kinds("core")
def test_referrers(target):
    answer = target.json("referrers", target.answers["twice"])
    found = {(row["object"]["type"], row["via"], row["inferred"]) for row in answer["referrers"]}
    assert found == {
        ("list", "[0]", False),
        ("dict", "['twice']", False),
        ("__main__.Box", ".content", False),
    }
    assert (answer["roots"], answer["unexplained"]) == ([], 0)

    cases = target.answers["cases"]
    (row,) = target.json("referrers", cases["inferred"]["address"])["referrers"]
    assert (row["object"]["type"], row["inferred"]) == ("itertools.repeat", True)
    assert target.json("referrers", cases["c"]["address"])["unexplained"] == 1
    assert len(target.json("referrers", cases["garbage"]["address"])["referrers"]) == 1
    roots = target.json("referrers", cases["local"]["address"])["roots"]
    assert any(root.endswith("/1:content") for root in roots)


@pytest.mark.interpreters("3.9", "3.12", "3.14t")
def test_a_stale_pointer_takes_no_block_from_its_owner(start, interpreter):
    process = start(interpreter, "stale_pointer")
    for owner, held in process.answers:
        (row,) = process.json("referrers", held)["referrers"]
        assert (row["object"]["address"], row["inferred"]) == (owner, True)


@pytest.mark.kinds("core")
def test_retained(target):
    report = target.json("retained")["holders"]
    rows = {row["expression"]: row for row in report}
    assert report[0] == rows["__main__.application.buffers"]
    assert report[0]["retained"] == target.answers["buffers"]
    assert {"__main__.application.sessions", "__main__.chain"} <= set(list(rows)[:6])
    sizes = [row["retained"] for row in report]
    assert sizes == sorted(sizes, reverse=True)

    (whole,) = target.json("retained", "__main__.application")["holders"]
    counts = {row["type"]: row["count"] for row in whole["types"]}
    assert (counts["__main__.Entry"], counts["bytearray"]) == (6000, 40)
    assert whole["retained"] == sum(row["bytes"] for row in whole["types"])


@pytest.mark.kinds("core")
@pytest.mark.interpreters("default")
@pytest.mark.parametrize("release", ["system"])
def test_what_gdb_has_kept_changes_no_answer(gdb, target):
    gdb.open(target)
    questions = [f"referrers {case['address']}" for case in target.answers["cases"].values()]
    questions += ["referrers __main__.Box", "retained", "retained __main__.chain", "verify"]
    wanted = {question: target.json(*question.split()) for question in questions}
    for question in questions + questions[-3:]:
        assert gdb.json(question) == wanted[question], question
    assert gdb.json("memory") == gdb.json("memory")


@pytest.mark.interpreters("2.7", "3.12", "3.14t")
def test_diff(start, interpreter):
    process = start(interpreter, "holders")
    before = process.gcore()
    process.resume()
    answer = obhead_json("diff", before.path, process.pid)
    counts = {row["type"]: row["count"] for row in answer["types"]}
    assert (counts["__main__.Entry"], counts["bytearray"]) == (5000, -30)
    assert "__main__.Link" not in counts
    assert answer["holders"][0]["expression"] == "__main__.application.sessions"
    assert answer["holders"][-1]["expression"] == "__main__.application.buffers"
    assert -3_100_000 < answer["holders"][-1]["retained"] < -3_000_000
    retained = sum(holder["retained"] for holder in answer["holders"])
    assert answer["shared"] + retained == answer["bytes"] + answer["held_native_bytes"]
    assert abs(answer["shared"]) < 100_000
    same = obhead_json("diff", before.path, before.path)
    assert (same["types"], same["holders"], same["objects"]) == ([], [], 0)


@pytest.mark.interpreters("default")
def test_diff_of_what_two_holders_share(start, interpreter):
    process = start(interpreter, "shared_growth")
    before = process.gcore()
    process.resume()
    answer = obhead_json("diff", before.path, process.pid)
    assert answer["shared"] == pytest.approx(5e6, abs=10_000)
    assert answer["paths"] == [
        {
            "type": "bytearray",
            "expression": "__main__.first[*]",
            "count": 50000,
            "new_count": 50000,
            "inferred": False,
        }
    ]
    assert "+50,000  50,000  bytearray  __main__.first[*]" in obhead("diff", before, process).stdout


@pytest.mark.kinds("core")
@pytest.mark.interpreters("default")
def test_why_wants_one_question(target):
    assert "either an OBJECT or --type" in target.error("why")
    assert "either an OBJECT or --type" in target.error("why", "__main__", "--type", "Leak")
    assert "add --type" in target.error("why", "__main__", "--where", "a=1")
