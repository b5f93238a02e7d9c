"""`why` names what else holds its object, and folds the steps that repeat."""

import re

import pytest

pytestmark = [
    pytest.mark.program("several_holders"),
    pytest.mark.interpreters("2.7", "3.8", "3.12", "3.14t"),
    pytest.mark.kinds("live"),
]


def test_the_named_references_are_those_that_it_takes_to_free_the_object(target):
    for path, others in target.answers["cases"].items():
        answer = target.json("why", f"__main__.{path}")
        named = [row["expression"] for row in answer["paths"] + answer["other_holders"]]
        assert sorted(named) == sorted(f"__main__.{each}" for each in [path, *others])
        assert answer["other_references"] == len(others)


def test_a_holder_further_up_says_what_it_holds(target):
    (other,) = target.json("why", "__main__.sessions[0].item")["other_holders"]
    assert other["holds"] == "__main__.sessions[0]"
    text = target.text("why", "__main__.sessions[0].item")
    assert re.search(r"__main__.far\[0\]\[0\]\[0\]\[0\] +holds __main__.sessions\[0\]", text)
    assert "Also" not in target.text("why", "__main__.single[0].item")


def test_a_running_frame_counts_once(target):
    answer = target.json("why", "__main__.borrowed")
    (other,) = answer["other_holders"]
    assert re.fullmatch(r"@\d+/\d:local", other["expression"])


def test_many_references_are_counted(target):
    answer = target.json("why", "__main__.crowd[0][0]")
    assert answer["other_references"] == 19
    assert len({row["expression"] for row in answer["other_holders"]}) == 5
    assert "14 more" in target.text("why", "__main__.crowd[0][0]")


def test_a_repeated_step_is_folded(target):
    text = target.text("why", target.answers["deepest"])
    assert re.match(r"__main__.trace\(.tb_next\)\*301.tb_frame.f_locals\['payload'\]\n", text)
    assert len(re.findall(r"^ +0x.*tb_next", text, re.M)) == 2
    (path,) = target.json("why", target.answers["deepest"])["paths"]
    assert path["expression"].count(".tb_next") == 301
