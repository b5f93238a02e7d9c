"""Classes that are legal, though few programs make them, raise no alarm."""

import pytest

pytestmark = [
    pytest.mark.program("unusual_classes"),
    pytest.mark.interpreters("2.7", "3.12", "3.14t"),
    pytest.mark.kinds("live"),
]


def test_class_that_is_its_own_type(target):
    shown = target.json("print", "__main__.Sentinel")["object"]
    assert (shown["address"], shown["type"]) == (target.answers["sentinel"], "__main__.Sentinel")
    for command in "attrs", "type", "header", "why":
        assert target.json(command, "__main__.Sentinel")["complete"]
    assert target.json("heap")["complete"]
    assert target.json("verify")["findings"] == []


def test_cycle_through_a_base_that_has_only_a_tp_traverse(target):
    assert target.answers["collected"]
    findings = target.json("verify", "--leaks", status=(0, 1))["findings"]
    assert [each for each in findings if each["kind"] == "uncollectable-cycle"] == []
