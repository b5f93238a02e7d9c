"""What the user sees of a failure: one message, and never a traceback."""

from __future__ import annotations

import contextlib
from typing import Iterator

import gdb


def showable(text: str) -> str:
    """GDB converts most strings to its own character sets, and raises where it cannot."""
    if not text.isascii():
        for charset in gdb.host_charset(), gdb.target_charset():
            if charset.upper() != "UTF-8":
                return text.replace("…", "...").encode("ascii", "backslashreplace").decode()
    return text


class Error(gdb.GdbError):  # type: ignore[misc]
    """There is no answer. GDB shows the message alone."""

    def __init__(self, message: str) -> None:
        super().__init__(showable(message))


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """GDB would show any other exception as a fault in a script."""
    try:
        yield
    except Error:
        raise
    except (gdb.error, OSError) as error:
        raise Error(str(error)) from None
    except Exception as error:
        raise Error(f"obhead failed: {error!r}") from None
