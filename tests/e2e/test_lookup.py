import pytest

from harness.checks import check_each

GET_OUTCOMES = {"value", "runs-code", "missing"}
SET_OUTCOMES = {"stored", "runs-code", "refused"}


def check_family(target):
    def check(real):
        answer = target.json("lookup", real["address"], real["name"])
        for operation in ("get", "set"):
            traced, expected = answer[operation], real[operation]
            assert traced["outcome"] == expected["outcome"], answer["steps"]
            if expected.get("code"):
                assert traced["code"]["address"] == expected["code"], answer["steps"]
        if real["get"]["outcome"] == "value":
            assert answer["get"]["value"]["address"] == real["get"]["value"]
            assert answer["get"]["bound"] is real["get"]["bound"]

    cases = target.answers.values()
    assert {case["get"]["outcome"] for case in cases} == GET_OUTCOMES
    assert {case["set"]["outcome"] for case in cases} == SET_OUTCOMES
    check_each(target.answers, check)


@pytest.mark.kinds("core")
@pytest.mark.program("hierarchies", "1", "120")
def test_lookup_agrees_with_getattr_and_setattr(target):
    check_family(target)


@pytest.mark.long
@pytest.mark.kinds("core")
@pytest.mark.program("hierarchies", "2", "1500")
def test_lookup_agrees_on_a_large_family(target):
    check_family(target)


@pytest.mark.kinds("live")
@pytest.mark.interpreters("2.7", "3.13")
def test_text_names_each_step_and_the_reason(target):
    def traced(path, name):
        return target.text("lookup", path, name)

    total = traced("__main__.order", "total")
    assert "tp_getattro" in total
    assert "a data descriptor" in total
    assert "has no setter" in total
    assert "'EUR'" in traced("__main__.order", "currency")
    assert "AttributeError" in traced("__main__.order", "nothing")
    assert "immutable type" in traced("builtins.int", "real")
    assert "no __dict__" in traced("__main__.order.id", "extra")


@pytest.mark.kinds("core")
@pytest.mark.program("lazy_import")
@pytest.mark.interpreters.with_args(lambda python: python.version >= (3, 15))
def test_a_lazy_import_is_not_the_value(target):
    assert target.json("lookup", "__main__.module", "colorsys")["get"]["outcome"] == "runs-code"
    stored = target.answers["stored"]
    assert stored in target.error("print", "__main__.module.colorsys")
    (path,) = target.json("why", stored)["paths"]
    assert path["expression"] == "__main__.module.__dict__['colorsys']"
