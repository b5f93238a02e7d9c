import pytest

from harness.checks import check_each

pytestmark = pytest.mark.program("attributes")
OWN = ("inline", "dict")
GROUPS = ["instances", "hierarchies", "builtin_kinds"]


def is_dunder(name):
    return name.startswith("__") and name.endswith("__")


def check_value(target, row, expected):
    assert row["shadowed"] is expected["shadowed"], row
    value = expected["value"]
    if row["storage"] == "descriptor":
        assert row["value"] is None or row["value"]["address"] == value["address"], row
    elif value is None:
        assert row["value"] is None, row
        assert target.word(int(row["location"], 16)) == 0, row
    else:
        assert row["value"], row
        assert {key: row["value"][key] for key in value} == value, row["name"]
        if "address" in value:
            assert target.word(int(row["location"], 16)) == int(value["address"], 16), row


def check_own(target, rows, expected):
    own = [row for row in rows if row["storage"] in OWN]
    assert [row["name"] for row in own] == [row["name"] for row in expected["own"]]
    for row, expected_row in zip(own, expected["own"], strict=True):
        assert row["storage"] in expected["storage"], row
        check_value(target, row, expected_row)


def check_inherited(target, rows, expected_rows):
    def identity(row):
        return row["name"], row["owner"], row["storage"]

    assert sorted(map(identity, rows)) == sorted(map(identity, expected_rows))
    expected = {identity(row): row for row in expected_rows}
    for row in rows:
        check_value(target, row, expected[identity(row)])


@pytest.mark.parametrize("group", GROUPS)
def test_all_attributes_agree_with_the_interpreter(target, group):
    def check(expected):
        answer = target.json("attrs", expected["address"], "--all")
        assert answer["object"]["address"] == expected["address"]
        rows = answer["attributes"]
        check_own(target, rows, expected)
        inherited = [row for row in rows if row["storage"] not in OWN]
        check_inherited(target, inherited, expected["inherited"])

    check_each(target.answers[group], check)


@pytest.mark.kinds("core")
@pytest.mark.parametrize("group", GROUPS)
def test_default_leaves_out_the_dunders_of_classes(target, group):
    def check(expected):
        rows = target.json("attrs", expected["address"])["attributes"]
        check_own(target, rows, expected)
        # A C member is the instance's own field, so it may be shown under any name.
        inherited = [
            row
            for row in rows
            if row["storage"] not in OWN
            and not (row["storage"] == "member" and is_dunder(row["name"]))
        ]
        wanted = [row for row in expected["inherited"] if not is_dunder(row["name"])]
        check_inherited(target, inherited, wanted)

    check_each(target.answers[group], check)


def test_class_shows_its_bases_and_its_metaclass(target):
    expected = target.answers["classes"]["with a metaclass"]
    rows = target.json("attrs", expected["address"])["attributes"]
    rows = [row for row in rows if not is_dunder(row["name"])]
    found = [[row["name"], row["value"]["address"], row["shadowed"]] for row in rows]
    assert sorted(found) == sorted(expected["rows"])
    for row in rows:
        assert target.word(int(row["location"], 16)) == int(row["value"]["address"], 16)


@pytest.mark.kinds("live")
def test_text_has_a_line_for_each_attribute(target):
    address = target.answers["hierarchies"]["diamond"]["address"]
    lines = [line.split() for line in target.text("attrs", address).splitlines()]
    for row in target.json("attrs", address)["attributes"]:
        assert [words for words in lines if row["name"] in words and row["location"] in words], row


@pytest.mark.kinds("live")
@pytest.mark.interpreters("debian")
def test_limit_says_how_many_rows_it_left_out(target):
    address = target.answers["instances"]["too many to share keys"]["address"]
    assert len(target.json("attrs", address, "--limit", 7)["attributes"]) == 7
    text = target.text("attrs", address, "--limit", 7)
    assert "293" in text.splitlines()[-1]
    assert "name299" in target.text("attrs", address, "--limit", 0)
