"""Evaluates a C expression as OBJECT, without changing the inferior or running code in it."""

from __future__ import annotations

import re

import gdb

_LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_ASSIGNMENT = re.compile(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)")

# Include/internal/pycore_stackref.h: a pointer with tags in its low bits.
STACK_REFERENCE = "_PyStackRef"
_TAG_BITS = 3


def address_of(value: gdb.Value) -> int:
    """Returns the value of a pointer or a number, or the address of a struct."""
    if value.is_optimized_out:
        raise gdb.error("the value is optimized out here; try another frame, or a register")
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        return address_of(value.referenced_value())
    if kind.tag == STACK_REFERENCE:
        return int(value["bits"]) & ~_TAG_BITS
    if kind.code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT):
        return int(value) % 2**64
    if kind.code == gdb.TYPE_CODE_STRUCT and value.address is not None:
        return int(value.address)
    raise gdb.error(f"the value is of type {value.type}; give a pointer to an object")


def object_pointer_type() -> gdb.Type:
    try:
        return gdb.lookup_type("PyObject").pointer()
    except gdb.error:
        return gdb.lookup_type("void").pointer()


def evaluate(encoded: bytes) -> int:
    expression = encoded.decode(errors="replace")
    # GDB cannot forbid writes to registers while a process lives, so assignments are refused here.
    if _ASSIGNMENT.search(_LITERAL.sub("", expression)):
        raise gdb.error("the expression assigns, and obhead only reads; use GDB's `print` for that")
    no_calls = gdb.with_parameter("may-call-functions", False)
    with no_calls, gdb.with_parameter("may-write-memory", False):
        return address_of(gdb.parse_and_eval(expression))
