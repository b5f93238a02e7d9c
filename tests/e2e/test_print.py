import pytest

from harness.checks import assert_same_text, check_each

pytestmark = pytest.mark.program("awkward")
CUT = "…"


def check_reprs(target):
    def check(expected):
        printed = target.json("print", expected["address"], "--full")["object"]
        assert (printed["address"], printed["type"]) == (expected["address"], expected["type"])
        assert_same_text(printed["repr"], expected["repr"])

    check_each(target.answers, check)


@pytest.mark.program("values")
def test_values_print_as_their_repr(target):
    check_reprs(target)


@pytest.mark.program("values", "unicode")
@pytest.mark.kinds("core")
def test_every_code_point_prints_as_that_version_has_it(target):
    check_reprs(target)


@pytest.mark.program("values")
@pytest.mark.kinds("core")
def test_text_is_the_repr_too(target):
    for name in ("strings", "cycles"):
        expected = target.answers[name]
        assert_same_text(
            target.text("print", expected["address"], "--full"), expected["repr"] + "\n"
        )


def test_instances_show_their_attributes(target):
    def printed(name):
        return target.json("print", f"__main__.{name}", "--full")["object"]["repr"]

    inner = "child=__main__.Node(label='inner')"
    orders = [f"label='outer', {inner}"]
    if target.interpreter.version < (3,):
        orders.append(f"{inner}, label='outer'")
    assert printed("node") in [f"__main__.Node({order})" for order in orders]
    assert printed("slotted") == "__main__.Slotted(first=1, second=[2])"
    assert printed("forged") == "__main__.Node('a=1, b'=0)"
    assert printed("loop").count("'loop'") == 1
    assert "..." in printed("loop")


@pytest.mark.kinds("live")
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("long_list", "[0, 1, 2, "),
        ("long_text", "'xxxx"),
        ("explosive", "[[["),
        ("wrappers", "<bound method <"),
    ],
)
def test_large_values_are_cut_visibly(target, name, start):
    for shown in (
        target.text("print", f"__main__.{name}"),
        target.json("print", f"__main__.{name}")["object"]["repr"],
    ):
        assert shown.startswith(start)
        assert CUT in shown
        assert len(shown) < 100_000


@pytest.mark.kinds("live")
@pytest.mark.interpreters("2.7", "3.12", "3.14t")
def test_a_wide_instance_shows_every_attribute_before_more_of_one(target):
    shown = target.json("print", "__main__.wide")["object"]["repr"]
    for whole in ("last='end'", "flag=True", f"fitting={list(range(100))}"):
        assert whole in shown
    assert shown.count("numbers=[0, 1, 2, ") == 2 and "text='xxxx" in shown
    assert 1900 < len(shown) < 2100


@pytest.mark.kinds("live")
def test_raw_gives_the_content(target):
    assert target.text("print", "__main__.text", "--raw") == "two\nlines, café"
    assert target.text("print", "__main__.data", "--raw") == "plain \\ 'bytes'"
    assert "list" in target.error("print", "__main__.long_list", "--raw")


@pytest.mark.kinds("live")
@pytest.mark.interpreters("2.7", "3.11", "3.12", "3.15")
@pytest.mark.program("impostor")
def test_a_class_is_no_builtin_by_its_name(target):
    assert target.text("print", "__main__.impostor") == "__main__.list(a=1, b=2, c=3, d=4)\n"
