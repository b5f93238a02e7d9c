"""Builds fixtures/extensions/shapes.c, and compares obhead's layout with its compiler's."""

from pathlib import Path
from typing import Any

from harness.places import FIXTURES
from harness.runners import run

SOURCES = [FIXTURES / "extensions/shapes.c", FIXTURES / "extensions/shapes_other.c"]

# For each struct, its size in bytes, and each field's position and width in bits.
Shapes = dict[str, tuple[int, list[tuple[str, int, int]]]]


def build(folder: Path, *flags: str, compiler: str = "gcc", name: str = "shapes") -> Path:
    run([compiler, "-g", *flags, *SOURCES, "-o", name], cwd=folder)
    return folder / name


def by_compiler(program: Path) -> Shapes:
    shapes: Shapes = {}
    fields: list[tuple[str, int, int]] = []
    for kind, name, *numbers in map(str.split, run([program]).stdout.splitlines()):
        if kind == "struct":
            fields = []
            shapes[name] = (int(numbers[0]), fields)
        else:
            fields.append((name, int(numbers[0]), int(numbers[1])))
    return shapes


def in_answer(answer: Any) -> Shapes:
    def bits(field: Any) -> tuple[str, int, int]:
        position = 8 * field["offset"] + field.get("bit_shift", 0)
        return field["name"], position, field.get("bit_width", 8 * field["size"])

    return {
        name: (struct["size"], [bits(field) for field in struct["fields"]])
        for name, struct in answer["structs"].items()
    }
