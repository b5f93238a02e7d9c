"""`attrs` on a class gives no value for an entry whose __get__ would run."""

import pytest

pytestmark = [
    pytest.mark.program("class_descriptors"),
    pytest.mark.interpreters("2.7", "3.12"),
    pytest.mark.kinds("core"),
]


def test_a_value_is_what_getattr_gives(target):
    rows = {row["name"]: row for row in target.json("attrs", "__main__.Settings")["attributes"]}
    assert {gives_itself for _, gives_itself in target.answers.values()} == {True, False}
    for name, (address, gives_itself) in target.answers.items():
        row = rows[name]
        if gives_itself:
            assert (row["storage"], row["value"]["address"]) == ("class", address)
        else:
            assert (row["storage"], row["value"]) == ("descriptor", None)
            assert row["descriptor"]["address"] == address


def test_a_path_stops_there_and_names_the_descriptor(target):
    address, _ = target.answers["computed"]
    assert f"go on from {address}" in target.error("print", "__main__.Settings.computed")
