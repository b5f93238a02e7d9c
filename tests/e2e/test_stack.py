"""`stack` against the interpreter's own `traceback` and f_locals."""

import re

import pytest

from harness.checks import check_each

pytestmark = pytest.mark.program("stacks", environment={"MALLOC_ARENA_MAX": "1"})  # A small core.


def by_name(answer):
    return {thread["name"]: thread for thread in answer["threads"]}


def places(frames):
    return [[frame["function"], frame["file"], frame["line"]] for frame in frames]


def test_frames_and_locals_are_the_interpreters_own(target):
    threads = by_name(target.json("stack", "--locals"))
    assert next(iter(threads)) == "MainThread"
    assert threads["MainThread"]["id"] == target.pid
    assert {name: threads[name]["id"] for name in target.answers["ids"]} == target.answers["ids"]
    assert len(threads) == len(target.answers["ids"]) + 1
    assert not any(thread["holds_gil"] or thread["attached"] for thread in threads.values())

    def check(case):
        expected = target.answers["frames"][case]
        asked, untouched = (threads[f"{case} {role}"]["frames"] for role in ("asked", "untouched"))
        assert places(asked) == places(untouched) == [frame["place"] for frame in expected]
        for ours, twin, theirs in zip(asked, untouched, expected, strict=True):
            assert ours["source"] == theirs["source"]
            assert {n: value["address"] for n, value in ours["locals"].items()} == theirs["locals"]
            assert set(twin["locals"]) == set(theirs["locals"])

    check_each({case: case for case in target.answers["frames"]}, check)


@pytest.mark.kinds("live")
def test_roles_and_values(target):
    threads = by_name(target.json("stack", "--locals"))
    method = threads["arguments untouched"]["frames"][0]
    assert method["arguments"] == ["self", "first", "second", "rest", "options"]
    assert method["locals"]["rest"]["repr"] == "(3,)"
    assert "number=1042" in method["locals"]["self"]["repr"]
    inner, outer = threads["closure untouched"]["frames"][:2]
    assert inner["free_variables"] == ["captured", "shared"]
    assert outer["arguments"] == ["captured"]
    assert outer["locals"]["captured"]["repr"] == "'old and new'"


@pytest.mark.kinds("live")
def test_the_exception_being_handled(target):
    threads = by_name(target.json("stack"))
    handled = threads["handling untouched"]["handling"]
    assert handled["type"].endswith("KeyError")
    assert "'lost'" in handled["value"]["repr"]
    assert [frame["function"] for frame in handled["traceback"]] == ["fails", "handling"]
    assert handled["traceback"][0]["line"] == target.answers["raise_line"]
    assert threads["closure untouched"]["handling"] is None
    assert not any(thread["raising"] for thread in threads.values())


@pytest.mark.kinds("live", "core")
def test_c_frames_lie_between_the_python_frames(target):
    plain = by_name(target.json("stack"))
    threads = by_name(target.json("stack", "--native"))
    for name, thread in threads.items():
        assert thread["unwound"]
        assert [f for f in thread["frames"] if not f.get("native")] == plain[name]["frames"]
        assert thread["frames"][0].get("native")
        assert thread["frames"][-1].get("native")

    frames = threads["through_c untouched"]["frames"]
    names = [frame["function"] or "" for frame in frames]
    key, caller = names.index("<lambda>"), names.index("through_c")
    assert caller > key + 2
    if not target.interpreter.stripped:
        assert any("sort" in name for name in names[key:caller])
        assert re.match("_PyEval_EvalFrameDefault|PyEval_EvalFrameEx|_TAIL_CALL", names[key + 1])


@pytest.mark.kinds("live")
@pytest.mark.interpreters("2.7", "3.12")
def test_text_folds_recursion_and_groups_threads(target):
    text = target.text("stack")
    assert re.search(r'2 threads: \d+ "ping asked", \d+ "ping untouched"\n', text)
    assert "198 more frames repeat" in text
    assert "194 more frames repeat" in text
    assert "Handling " in text
    assert "return recursion(depth - 1) if depth else gate.acquire()" in text

    whole = target.text("stack", "--all", "--thread", "recursion asked")
    assert len(re.findall(r"#\d+ +recursion ", whole)) == 201
    assert whole.count("Thread ") == 1
    # Their values differ.
    assert '"closure asked", ' not in target.text("stack", "--locals")
    assert "no thread has the id or name 'nobody'" in target.error("stack", "--thread", "nobody")


@pytest.mark.kinds("live")
def test_paths_start_at_a_local(target):
    thread = target.answers["ids"]["arguments untouched"]
    paths = {
        f"@{thread}/0:self.items[-1]": "'milk'",
        f"@{thread}/method:first": "'one'",
        f"@{thread}/:options['key']": "None",
        "@closure untouched/inner:shared[0]": "1",
        "@recursion untouched/7:depth": "7",
        "@class_body untouched/0:field": "7",
        "@<module>:CASES[0].__name__": "'arguments'",
        "@asked[0].__class__.__name__": "'Thread'",
    }

    def check(path):
        assert target.json("print", path)["object"]["repr"] == paths[path]

    check_each({path: path for path in paths}, check)


@pytest.mark.kinds("live")
@pytest.mark.interpreters("default")
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("@shared", r"more than one thread; name one, as in @\d+/0:shared or @\d+/0:shared"),
        ("@closure asked/0:shard", "did you mean 'shared'"),
        ("@closure asked/0:unbound", "has no value for 'unbound'"),
        ("@closure asked/99:shared", "no frame is at level"),
        ("@nobody/0:x", "no thread has the id or name"),
        ("@nothing", "no frame has a variable 'nothing'"),
        ("@", "names no variable"),
    ],
)
def test_a_path_to_no_local_says_why(target, path, message):
    assert re.search(message, target.error("print", path))
