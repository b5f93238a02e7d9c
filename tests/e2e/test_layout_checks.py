"""Saved layouts, and --check between them and binaries."""

import json

import pytest

from harness import shapes
from harness.runners import obhead, obhead_error, obhead_json


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return shapes.build(tmp_path_factory.mktemp("original"))


@pytest.fixture(scope="module")
def baseline(original):
    path = original.with_suffix(".json")
    obhead("layout", original, "--save", path)
    return path


def outline(answer):
    return [
        (
            change["kind"],
            change["field"],
            *([change["cause"], len(change["followers"])] if change["kind"] == "moved" else []),
        )
        for change in answer["differences"]
    ]


GROWN = ("resized", None)


@pytest.mark.parametrize(
    ("change", "struct", "expected"),
    [
        ("INSERT", "record", [GROWN, ("appeared", "inserted"), ("moved", "handle", "inserted", 7)]),
        ("REMOVE", "record", [GROWN, ("vanished", "handle"), ("moved", "count", "handle", 6)]),
        ("SIZE", "record", [GROWN, ("resized", "label"), ("moved", "corners", "label", 4)]),
        ("TYPE", "record", [("retyped", "count")]),
        ("BITS", "flags", [("resized", "first"), ("moved", "second", "first", 0)]),
        (
            "NESTED",
            "record",
            [
                GROWN,
                ("appeared", "corners[0].between"),
                ("moved", "corners[0].y", "corners[0].between", 0),
                ("resized", "corners"),
                ("moved", "measure", "corners", 3),
            ],
        ),
    ],
)
def test_each_kind_of_change(tmp_path, original, baseline, change, struct, expected):
    changed = shapes.build(tmp_path, f"-DCHANGE_{change}")
    for old in (original, baseline):
        assert outline(obhead_json("layout", changed, struct, "--check", old, status=1)) == expected
        assert struct in obhead("layout", changed, "--check", old, status=1).stdout
        obhead("layout", changed, "variant", "wire", "--check", old)


def test_text_names_the_cause_and_folds_the_rest(tmp_path, baseline):
    changed = shapes.build(tmp_path, "-DCHANGE_INSERT")
    assert obhead("layout", changed, "--check", baseline, status=1).stdout.splitlines()[:4] == [
        "record",
        "  the struct changed size from 96 bytes to 104 bytes",
        "  inserted appeared at 16 (long, 8 bytes)",
        "  handle moved from 16 to 24 because of inserted; 7 more, up to colour, moved with it",
    ]


def test_a_saved_layout_is_sorted_and_repeatable(tmp_path, original, baseline):
    def check_sorted(pairs):
        assert [key for key, _ in pairs] == sorted(key for key, _ in pairs)

    json.loads(baseline.read_text(), object_pairs_hook=check_sorted)
    obhead("layout", shapes.build(tmp_path), "--save", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == baseline.read_bytes()
    assert obhead_json("layout", baseline, "--expand") == obhead_json(
        "layout", original, "--expand"
    )


def test_structs_that_share_a_name(original, baseline, tmp_path):
    message = obhead_error("layout", original, "block")
    assert "'block{secret}'" in message
    assert "'block{elsewhere}' (12 bytes)" in message
    assert "several" in obhead_error("layout", original, "block", "--check", baseline)

    content = json.loads(baseline.read_text())
    content["structs"]["block{elsewhere}"]["size"] = 16
    del content["structs"]["hidden"]  # which holds one
    (tmp_path / "old.json").write_text(json.dumps(content))
    answer = obhead_json("layout", original, "--check", tmp_path / "old.json", status=1)
    assert "block{elsewhere}" in {change["struct"] for change in answer["differences"]}


def test_saving_named_structs(tmp_path, original):
    saved = tmp_path / "some.json"
    assert obhead_json("layout", original, "flags", "--save", saved)["file"] == str(saved)
    changed = shapes.build(tmp_path, "-DCHANGE_INSERT")
    assert obhead_json("layout", changed, "--check", saved)["compared"] == 1
    assert "no struct 'record'" in obhead_error("layout", changed, "record", "--check", saved)


def test_save_never_replaces_a_binary(tmp_path, original):
    victim = shapes.build(tmp_path)
    before = victim.read_bytes()
    assert "binary" in obhead_error("layout", original, "--save", victim)
    assert victim.read_bytes() == before


def reverse_keys(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs))))


@pytest.mark.parametrize(
    "touch",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: json.dumps(json.loads(text), indent="\t"),
        reverse_keys,
    ],
)
def test_a_touched_baseline_gives_the_same_result(tmp_path, original, baseline, touch):
    touched = tmp_path / "touched.json"
    touched.write_bytes(touch(baseline.read_text()).encode())
    obhead("layout", original, "--check", touched)
    changed = shapes.build(tmp_path, "-DCHANGE_NESTED")
    answers = [obhead_json("layout", changed, "--check", f, status=1) for f in (baseline, touched)]
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"schema": 1', '"schema": 2', "format version 2"),
        ('"format": "obhead-layout",', "", "not a saved layout"),
        ('"structs": {', '<<<<<<< HEAD\n"structs": {', "malformed at line"),
        ('"structs": {', '"structs": {"wire": {},', "duplicate"),
        ('"offset": 8,', '"offset": "8",', "Expected integer"),
        ('"offset": 8,', '"offset": -8,', "out of range"),
        ('"offset": 8,', '"offset": 80000,', "does not fit"),
        ('"type_layout": "point"', '"type_layout": "record"', "contains itself"),
        ('"type_layout": "point"', '"type_layout": "gone"', "'gone'"),
    ],
)
def test_a_malformed_baseline_is_refused(tmp_path, original, baseline, old, new, reason):
    (tmp_path / "bad.json").write_text(baseline.read_text().replace(old, new, 1))
    assert reason in obhead_error("layout", original, "--check", tmp_path / "bad.json")


def test_other_files_are_refused(tmp_path, original, baseline):
    for content, reason in ((b"", "malformed"), (baseline.read_text().encode("utf-16"), "UTF-16")):
        (tmp_path / "bad.json").write_bytes(content)
        assert reason in obhead_error("layout", original, "--check", tmp_path / "bad.json")


def test_nothing_to_compare_never_passes(tmp_path, original, baseline):
    empty = tmp_path / "empty.json"
    empty.write_text(json.dumps({**json.loads(baseline.read_text()), "structs": {}}))
    assert "nothing to compare" in obhead_error("layout", original, "--check", empty)
    assert "nothing to compare" in obhead_error("layout", empty, "--check", original)
    assert "no struct" in obhead_error("layout", original, "unknown", "--check", baseline)
    obhead_error("layout", shapes.build(tmp_path, "-g0"), "--check", baseline)
    obhead_error("layout", shapes.build(tmp_path, "-g1"), "--check", baseline)
