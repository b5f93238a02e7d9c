"""Turns each failure into one message for the user, and never a traceback."""

from __future__ import annotations

import contextlib
from typing import Iterator

import gdb


def showable(text: str) -> str:
    """Escapes text for GDB's character sets, because GDB raises where it cannot convert."""
    if not text.isascii():
        for charset in gdb.host_charset(), gdb.target_charset():
            if charset.upper() != "UTF-8":
                return text.replace("…", "...").encode("ascii", "backslashreplace").decode()
    return text


class Error(gdb.GdbError):  # type: ignore[misc]
    """A command has no answer. GDB shows only the message."""

    def __init__(self, message: str) -> None:
        super().__init__(showable(message))


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Turns any exception into an Error, since GDB shows others as faults in a script."""
    try:
        yield
    except Error:
        raise
    except (gdb.error, OSError) as error:
        raise Error(str(error)) from None
    except Exception as error:
        raise Error(f"obhead failed: {error!r}") from None
