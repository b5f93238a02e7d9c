"""obhead in GDB. The library decodes and formats everything; this package connects the two.

In GDB's Python, `obhead.query("attrs", "self")` gives a command's JSON as plain data.
"""

from __future__ import annotations

import functools
import json
from typing import Any

import gdb

from obhead import commands, expressions, functions, library, printers, session, watch
from obhead.errors import Error, plain_errors
from obhead.output import Collector

__all__ = ["Error", "load", "query"]


@functools.lru_cache(maxsize=None)
def _register() -> None:
    library.functions()
    session.follow_events()
    commands.register()
    functions.register()
    printers.register()
    watch.register()


def load() -> None:
    """Adds obhead to GDB. Loading it again does nothing."""
    try:
        _register()
    except OSError as error:
        gdb.write(f"obhead is not loaded: {error}\n", gdb.STDERR)


def _word(argument: str | int | gdb.Value) -> str:
    if isinstance(argument, gdb.Value):
        argument = expressions.address_of(argument)
    return argument if isinstance(argument, str) else hex(argument)


def query(command: str, *arguments: str | int | gdb.Value) -> Any:
    """Runs a command on the current inferior. A number or a gdb.Value is taken as an address.

    Raises Error where the command has no answer.
    """
    with plain_errors():
        words = [_word(argument) for argument in arguments]
    collector = Collector()
    session.current().run([command, "--json", *words], collector)
    return json.loads(collector.text())
