"""Each estimate of `waste` is what the interpreter saves when the program makes the change."""

import pytest

from harness.checks import check_each

SMALLEST_ROW = 16 << 10


def rows_of(process):
    return {(row["kind"], row["type"]): row for row in process.json("waste")["waste"]}


def check_estimates(process):
    """The interpreter's own modules have waste of the same kinds, which is there both times."""
    before = rows_of(process)
    process.resume()
    after = rows_of(process)

    def check(case):
        key = case["kind"], case["type"]
        row, own = after[key], before.get(key, {"bytes": 0, "count": 0})
        assert case["saved"] > 10 * SMALLEST_ROW
        assert row["bytes"] - own["bytes"] == pytest.approx(
            case["saved"], abs=SMALLEST_ROW, rel=0.01
        )
        if case["kind"] == "oversized":
            assert row["expression"] == f"__main__.{case['name']}"
        else:
            assert row["expression"].replace("[0]", "") == f"__main__.{case['name']}[*]"
            assert row["count"] - own["count"] == pytest.approx(process.answers["count"], rel=0.03)

    check_each(process.answers["cases"], check)


@pytest.mark.interpreters("2.7", "3.12", "3.14t")
def test_estimates(start, interpreter):
    check_estimates(start(interpreter, "wasteful"))


@pytest.mark.long
def test_estimates_on_every_python(start, interpreter):
    check_estimates(start(interpreter, "wasteful"))


@pytest.mark.interpreters("default")
def test_only_waste_is_reported(start, interpreter):
    process = start(interpreter, "wasteful", "innocent")
    assert [row for row in rows_of(process).values() if row["bytes"] > 4 * SMALLEST_ROW] == []

    process.resume()
    answer = process.json("waste")
    assert answer["savings"] == sum(row["bytes"] for row in answer["waste"])
    text = process.text("waste")
    assert "2,858 of 'status number 0'" in text
    assert "__slots__" in text


@pytest.mark.interpreters("default")
def test_a_path_shows_what_its_objects_have_in_common(start, interpreter):
    rows = rows_of(start(interpreter, "wasteful", "keyed"))
    assert rows["empty", "list"]["expression"] == "__main__.rows[*]['tags']"
    assert rows["duplicates", "float"]["expression"] == "__main__.rows[*]['price']"
    assert rows["empty", "set"]["expression"] == "@*/2:seen[*]"
