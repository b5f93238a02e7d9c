import re
from collections import Counter

import pytest

from harness.checks import check_each

pytestmark = pytest.mark.program("headers")
WORD = 8


def bits_of(field):
    first = field["offset"] * 8 + field.get("bit_offset", 0)
    return range(first, first + field.get("bit_width", field["size"] * 8))


def numbers_in(text):
    return [int(number, 0) for number in re.findall(r"-?\b(?:0x[0-9a-f]+|0|[1-9]\d*)\b", text)]


class Header:
    """obhead's answer beside the target's real bytes."""

    def __init__(self, target, expected):
        self.target = target
        self.answer = target.json("header", expected["address"])
        self.fields = self.answer["fields"]
        self.address = int(expected["address"], 16)

    def named(self, name):
        found = [field for field in self.fields if field["name"].split(".")[-1] == name]
        assert len(found) == 1, f"{len(found)} fields are named {name}"
        return found[0]

    def content(self, field):
        return self.target.word(self.address + field["offset"], field["size"])

    def words_holding(self, value):
        return [f for f in self.fields if f["size"] == WORD and self.content(f) == value]


def check_every_byte_is_shown_once(header, expected):
    offsets = [field["offset"] for field in header.fields]
    assert offsets == sorted(offsets)
    bits = Counter(bit for field in header.fields for bit in bits_of(field))
    assert not {bit // 8 for bit, count in bits.items() if count > 1}, "bytes shown twice"

    shown = {field["offset"] + byte for field in header.fields for byte in range(field["size"])}
    start, end = min(shown), max(shown) + 1
    assert not set(range(start, end)) - shown, "bytes left out"
    assert start == expected["start"]
    if expected["dict"]["kind"] == "inline":
        assert end > expected["size"]
    else:
        assert expected["size"] <= end <= expected["size"] + -expected["size"] % WORD


def check_count(header, expected):
    assert header.answer["immortal"] is expected["immortal"]
    if "refcount" not in expected:
        return
    assert header.answer["refcount"] == expected["refcount"]
    if header.target.interpreter.free_threaded:
        local, shared = header.named("ob_ref_local"), header.named("ob_ref_shared")
        assert header.content(local) + (header.content(shared) >> 2) == expected["refcount"]
        assert header.content(local) in numbers_in(local["value"])
        assert header.content(shared) >> 2 in numbers_in(shared["value"])
    else:
        count = header.named("ob_refcnt")
        assert header.content(count) == expected["refcount"]
        assert expected["refcount"] in numbers_in(count["value"])


def check_fields(header, expected):
    type_field = header.named("ob_type")
    assert header.content(type_field) == expected["type_address"]
    assert expected["type"] in type_field["value"]
    for name, value in expected["fields"].items():
        field = header.named(name)
        assert header.content(field) == value % 256 ** field["size"], name
        assert value == 0 or value in numbers_in(field["value"]), field
    for address, text in expected["holds"]:
        assert [f for f in header.words_holding(address) if text in f["value"]], (
            f"none shows {text}"
        )


def check_dict(header, expected):
    assert {key: header.answer["dict"][key] for key in ("kind", "address")} == expected["dict"]
    is_kept_by_interpreter = expected["type"] == "type" and header.target.interpreter.version >= (
        3,
        12,
    )
    if expected["dict"]["address"] and not is_kept_by_interpreter:
        assert header.words_holding(int(expected["dict"]["address"], 16))


def test_headers_agree_with_the_interpreter(target):
    def check(expected):
        header = Header(target, expected)
        assert header.answer["object"]["address"] == expected["address"]
        assert header.answer["object"]["type"] == expected["type"]
        check_every_byte_is_shown_once(header, expected)
        check_count(header, expected)
        check_fields(header, expected)
        check_dict(header, expected)

    check_each(target.answers, check)


@pytest.mark.kinds("live")
def test_values_are_decoded(target):
    assert "6.125" in Header(target, target.answers["float"]).named("ob_fval")["value"]
    assert "3.25" in Header(target, target.answers["slots"]).named("left")["value"]
    if target.interpreter.version >= (3,):
        for sample, width in enumerate([1, 1, 2, 4]):
            header = Header(target, target.answers[f"str {sample}"])
            kind = header.named("kind")
            assert (
                header.content(kind) >> kind["bit_offset"] & (1 << kind["bit_width"]) - 1 == width
            )
            assert numbers_in(kind["value"])[0] == width


@pytest.mark.kinds("live")
def test_text_has_every_field(target):
    expected = target.answers["slots and a dict"]
    text = target.text("header", expected["address"])
    for field in Header(target, expected).fields:
        assert field["name"] in text


@pytest.mark.kinds("live")
@pytest.mark.interpreters.with_args(lambda python: python.version < (3, 12))
def test_text_works_out_a_negative_dict_offset(target):
    expected = target.answers["negative int subclass"]
    [word] = Header(target, expected).words_holding(int(expected["dict"]["address"], 16))
    lines = target.text("header", expected["address"]).splitlines()
    explanation = " ".join(line for line in lines if not re.match(r"\s*[-+]?\d+\s+\d+\s", line))
    assert "tp_dictoffset" in explanation
    digits, digit_size = 5, 4
    assert {digits, digit_size, WORD, word["offset"]} <= set(map(abs, numbers_in(explanation)))
