"""numpy's records, scalars and dtypes."""

import ast
import re

import pytest

from harness import conda
from harness.interpreters import Interpreter
from harness.places import OBHEAD
from harness.runners import run, sanitizer_environment

VERSIONS = {"numpy-1": (3, 12), "numpy-2": (3, 14)}


@pytest.fixture(params=VERSIONS)
def process(request, shared):
    name = request.param
    python = Interpreter(name, VERSIONS[name], conda.environment(name) / "bin/python")
    return shared("live", python, "numpy_values")


def test_each_object_field_is_one_exact_reference(process):
    for name, count in process.answers["counts"].items():
        owner = f"__main__.RECORDS['{name}']" + (".base" if name == "strided" else "")
        address = process.json("print", owner)["object"]["address"]
        found = process.json("find", f"In_{name}")["objects"]
        assert len(found) == count, name
        for row in (found[0], found[-1]):
            referrers = process.json("referrers", row["address"])["referrers"]
            assert [(each["object"]["address"], each["inferred"]) for each in referrers] == [
                (address, False)
            ], name
        paths = re.findall(r"(\d+) through (\S+)", process.text("why", "--type", f"In_{name}"))
        assert sum(int(number) for number, _ in paths) == count, name
        assert all(path.startswith("__main__.RECORDS") for _, path in paths), paths


def test_a_path_names_the_field(process):
    assert ".<leaf>" in process.text("why", "--type", "In_nested")


def test_scalars_print_their_value(process):
    def number(text):
        return text if re.fullmatch(r"-?\d+|True|False", text) else repr(complex(text))

    printed = process.json("print", "__main__.SCALARS", "--full")["object"]["repr"]
    ours = [(name, number(text)) for name, text in re.findall(r"([\w.]+)\((.*?)\)", printed)]
    assert ours == [(name, number(text)) for name, text in process.answers["scalars"]]
    assert "numpy.float64(0.1)" in printed


def test_dtypes_print_as_str_gives_them(process):
    for index, dtype in enumerate(process.answers["dtypes"]):
        printed = process.json("print", f"__main__.ARRAYS[{index}]")["object"]["repr"]
        assert f" dtype={dtype}, size=" in printed


def printed(process, path, *options):
    return process.json("print", f"__main__.{path}", *options)["object"]


def values_of(process, path, *options):
    return printed(process, path, *options)["repr"].partition(", values=")[2].removesuffix(")")


def test_arrays_show_their_shape_and_their_items(process):
    for index, (start, values) in enumerate(process.answers["summaries"]):
        ours, _, our_values = printed(process, f"SUMMARIZED[{index}]")["repr"].partition(
            ", values="
        )
        assert ours == start
        assert repr(ast.literal_eval(our_values.removesuffix(")"))) == values


def test_times_are_shown_as_numpy_shows_them(process):
    for index, expected in enumerate(process.answers["times"]):
        assert ast.literal_eval(values_of(process, f"TIMES[{index}]")) == expected
    assert printed(process, "moments")["repr"] == (
        "[numpy.datetime64('2020-01-02T03:04', 'm'), numpy.timedelta64(-5, 'ms')]"
    )
    assert printed(process, "days[0]")["repr"] == "'2024-02-29'"


def test_a_long_double_keeps_all_its_digits(process):
    expected = process.answers["precise"]
    assert values_of(process, "precise") == f"[{', '.join(expected)}]"
    assert printed(process, "third")["repr"].endswith(f"({expected[0]})")


def test_a_large_array_shows_its_ends(process):
    assert values_of(process, "long") == "[0, 1, 2, …, 99997, 99998, 99999]"
    assert printed(process, "long")["cut"]
    assert values_of(process, "long", "--full") == str(list(range(100_000)))
    rows = values_of(process, "square")
    assert rows.startswith("[[0, 1, 2, …, 97, 98, 99], [100, ")
    assert rows.endswith(", 9899], [9900, 9901, 9902, …, 9997, 9998, 9999]]")
    [row] = process.json("attrs", "__main__.holder")["attributes"]
    assert row["value"]["repr"].endswith("99999])")


def test_arrays_within_arrays_end(process):
    assert values_of(process, "looped").endswith("values=[...])]")
    assert len(values_of(process, "nested")) < 3000
    whole = ["prlimit", f"--stack={(8 if sanitizer_environment() else 2) << 20}", OBHEAD, "print"]
    assert "values=[…, …" in run([*whole, process, "__main__.nested", "--full"], status=3).stdout


def test_paths_reach_items_and_shapes(process):
    for path, expected in process.answers["paths"].items():
        value = process.json("print", f"__main__.{path}")["object"]
        assert [value["type"], value["repr"]] == expected, path
    assert printed(process, "words[0]")["repr"] == "'größe'"
    assert printed(process, "swapped[0]")["repr"] == "1.5-2j"
    rows = process.json("attrs", "__main__.view")["attributes"]
    shown = {row["name"]: row["stored"]["repr"] for row in rows if row.get("stored")}
    assert shown["shape"] == process.answers["paths"]["view.shape"][1]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("grid[0]", "one integer for each of its dimensions, of which it has 3"),
        ("small[:1]", "one integer for each of its dimensions, of which it has 1"),
        ("grid[0, 3, 0]", "no index 3 in dimension 1"),
        ("RECORDS['plain'][0]", "from the 16 bytes at 0x"),
        ("masked[0]", "MaskedArray.__getitem__ would run"),
        ("masked.shape", "without running code"),
    ],
)
def test_what_numpy_would_have_to_make_is_refused(process, path, message):
    assert message in process.error("print", f"__main__.{path}")


def test_verify_finds_nothing(process):
    """numpy 1 releases references to its DType classes that it never took, and never frees them."""
    answer = process.json("verify")
    assert answer["findings"] == answer["doubts"] == []
