"""The convenience functions, such as $py(), for expressions and breakpoint conditions."""

from __future__ import annotations

import contextlib
import inspect
from typing import Callable

import gdb

from obhead import expressions, library, session
from obhead.errors import Error, plain_errors, showable

# Keeps a text within GDB's max-value-size.
_LIMITS = library.Limits(items=5000)


def _is_text(value: gdb.Value) -> bool:
    return bool(value.type.strip_typedefs().code in (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_STRING))


def _resolve(start: int, path: str) -> library.Value:
    found = library.Value()
    session.current().require("obhead_resolve", start, library.encode(path), found)
    return found


def _address(argument: gdb.Value) -> int:
    """Returns the address of an object that is given as a pointer or as a path."""
    address = (
        _resolve(0, argument.string()).address
        if _is_text(argument)
        else expressions.address_of(argument)
    )
    if not address:
        raise Error("the argument is a null pointer or a C value, not an object")
    return int(address)


def _describe(argument: gdb.Value, limits: library.Limits | None) -> library.Value:
    found = library.Value()
    session.current().require("obhead_describe", _address(argument), limits, found)
    return found


def _number(text: str) -> int | float | None:
    with contextlib.suppress(ValueError):
        return int({"False": "0", "True": "1"}.get(text, text).rstrip("L"))
    with contextlib.suppress(ValueError):
        return float(text)
    return None


def _as_value(found: library.Value) -> gdb.Value:
    if found.address:
        return gdb.Value(found.address).cast(expressions.object_pointer_type())
    number = _number(found.repr.decode())
    return gdb.Value(showable(found.repr.decode()) if number is None else number)


def py(path: gdb.Value) -> gdb.Value:
    """The object at the end of a Python path, which starts at a local, a global or a module.

    Usage: $py("order.items[0]")
    """
    return _as_value(_resolve(0, path.string()))


def py_attr(holder: gdb.Value, name: gdb.Value) -> gdb.Value:
    """An attribute of a Python object, read without running code.

    Usage: $py_attr(self, "owner")
    """
    return _as_value(_resolve(_address(holder), f".{name.string()}"))


def py_type(instance: gdb.Value) -> str:
    """The name of a Python object's class, as a string.

    Usage: break f if $_streq($py_type(self), "shop.Order")
    """
    found = _describe(instance, None)
    if found.type is None:
        raise Error(f"there is no object at {_address(instance):#x}")
    return showable(found.type.decode())


def py_repr(instance: gdb.Value) -> str:
    """A Python object's value, as a string.

    Usage: break f if $_streq($py_repr(key), "'tea'")
    """
    return showable(_describe(instance, _LIMITS).repr.decode())


def py_number(instance: gdb.Value) -> int | float:
    """A Python int, float or bool, as a GDB number.

    Usage: break f if $py_number("order.id") > 1000
    """
    text = py_repr(instance)
    number = _number(text)
    if number is None or (isinstance(number, int) and not -(2**63) <= number < 2**63):
        raise Error(f"{text[:80]} is neither a float nor a 64-bit int; compare its $py_repr")
    return number


class _Function(gdb.Function):  # type: ignore[misc]
    def __init__(self, function: Callable[..., object]) -> None:
        self.__doc__ = inspect.getdoc(function)
        self._function = function
        self._argument_count = function.__code__.co_argcount
        super().__init__(function.__name__)

    def invoke(self, *arguments: gdb.Value) -> object:
        if len(arguments) != self._argument_count:
            raise Error(str(self.__doc__).splitlines()[-1])
        with plain_errors():
            return self._function(*arguments)


def register() -> None:
    functions: list[Callable[..., object]] = [py, py_attr, py_type, py_repr, py_number]
    for function in functions:
        _Function(function)
