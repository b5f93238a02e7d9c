"""`verify --leaks` and `--baseline` where C code has pointers that own, and others that do not."""

import pytest

from harness import conda
from harness.interpreters import Interpreter
from harness.pointers import SCRUBBED

some_pythons = pytest.mark.interpreters("2.7", "3.10", "3.12", "3.14t")


@pytest.fixture
def process(start, interpreter):
    return start(interpreter, "lost_references", extensions=["blunders", "wrappers"])


def addresses_of(answer, type_name):
    return sorted(
        each["address"] for each in answer["findings"] if f"this {type_name} " in each["message"]
    )


@some_pythons
def test_a_pointer_to_text_holds_and_a_registry_does_not(process):
    answer = process.json("verify", "--leaks", status=1)
    assert addresses_of(answer, "wrappers.Bound") == process.answers["bound"]
    texts = {
        each: process.json("print", each)["object"]["repr"] for each in addresses_of(answer, "str")
    }
    assert process.answers["text"][0] in texts
    assert not [text for text in texts.values() if "in use" in text]
    assert not [row for row in answer["leaks"] if "Kept" in row["example"]["repr"]]


@some_pythons
def test_baseline_reports_references_that_nothing_explains(process):
    reachable = process.answers["reachable"]
    baseline = process.folder / "baseline"
    process.text("snapshot", "-o", baseline)
    assert process.json("verify", "--baseline", baseline)["findings"] == []
    process.resume()
    answer = process.json("verify", "--baseline", baseline, status=1)
    assert addresses_of(answer, "wrappers.Bound") == process.answers
    assert [
        (row["type"], row["references"], row["example"]["address"]) for row in answer["unexplained"]
    ] == [("__main__.Lost", 1000, reachable)]
    assert len(answer["findings"]) == 8
    assert ("__main__.Kept", 20) in [
        (row["type"], row["references"]) for row in answer["held_from_c"]
    ]
    assert "+1,000  __main__.Lost" in process.text("verify", "--baseline", baseline, status=1)


@pytest.mark.interpreters("default")
def test_baseline_leaves_out_the_findings_that_it_has_too(start, interpreter):
    before, after = (start(interpreter, "faulty_from_start", extensions=["blunders"]) for _ in "ab")
    known = after.json("verify", status=1)["findings"]
    assert {each["kind"] for each in known} == {"bad-type-layout", "refcount-too-low"}
    answer = after.json("verify", "--baseline", before)
    assert (answer["findings"], answer["in_baseline"]) == ([], len(known))

    snapshot = after.folder / "baseline"
    after.text("snapshot", "-o", snapshot)
    after.resume()
    findings = after.json("verify", "--baseline", snapshot, status=1)["findings"]
    assert [(each["kind"], each["address"]) for each in findings] == [
        ("refcount-too-low", after.answers)
    ]


@pytest.fixture
def corpus_python():
    return Interpreter("corpus", (3, 12), conda.environment("bindings") / "bin/python")


def test_numpy_and_the_wrappers_of_pybind11_and_nanobind(start, corpus_python):
    process = start(corpus_python, "bound_instances", environment=SCRUBBED)
    baseline = process.folder / "baseline"
    process.text("snapshot", "-o", baseline)
    assert process.json("verify", "--leaks")["findings"] == []
    process.resume()
    answer = process.json("verify", "--baseline", baseline, status=1)
    for name, lost in process.answers.items():
        found = addresses_of(answer, name)
        assert set(found) <= set(lost)
        # No old table of a registry survives the scrubbing. Only stacks and padding stay stale.
        assert len(found) > 0.95 * len(lost)
    assert "PyCapsule" not in {row["type"] for row in answer["unexplained"] + answer["held_from_c"]}


@pytest.mark.interpreters("default")
def test_a_count_for_each_live_wrapper_is_no_leak(start, interpreter):
    process = start(interpreter, "counted_capsule", extensions=["wrappers"])
    baseline = process.folder / "baseline"
    process.text("snapshot", "-o", baseline)
    process.resume()
    answer = process.json("verify", "--baseline", baseline)
    assert ("PyCapsule", 300) in [(row["type"], row["references"]) for row in answer["held_from_c"]]
    process.resume()
    (row,) = process.json("verify", "--baseline", baseline, status=1)["unexplained"]
    assert row["type"] == "PyCapsule"
    assert 495 <= row["references"] <= 500  # Stale copies of its address explain a few.
