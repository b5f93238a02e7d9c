"""The rows of `why --type`."""

import pytest

pytestmark = [
    pytest.mark.program("scattered"),
    pytest.mark.kinds("core"),
    pytest.mark.interpreters("3.8", "3.12"),
]


def test_paths_that_read_alike_are_one_row(target):
    answer = target.json("why", "--type", "Item")
    assert [(path["expression"], path["count"]) for path in answer["paths"]] == [
        ("__main__.holders[*].item", 300),
        ("__main__.containers[*][*]", 6),
    ]
    assert [(row["root"], row["count"]) for row in answer["pathless"]] == [("garbage", 400)]
    assert answer["others"] == 0


def test_the_limit_keeps_the_largest_group(target):
    rows = target.text("why", "--type", "Item", "--limit", "1").splitlines()[2:]
    assert rows[0].split()[:3] == ["400", "cyclic", "garbage,"]
    assert rows[1:] == ["2 more rows; --limit 0 shows all"]
