"""The sinks for a command's output: a string, or GDB's console."""

from __future__ import annotations

import codecs
import os
import time

import gdb

_WIPE_LINE = "\r\033[K"
_FIRST_PROGRESS_SECONDS = 0.5
_PROGRESS_SECONDS = 0.1


class Sink:
    width = 0
    color = False
    interrupt: KeyboardInterrupt | None = None

    def write(self, data: bytes) -> None:
        raise NotImplementedError

    def progress(self, stage: str, done: int, total: int) -> None:
        """Reports progress. Even this empty version lets Python deliver Ctrl-C."""

    def close(self) -> None:
        """Cleans up after a command, however it ended."""


class Collector(Sink):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> None:
        self._pieces.append(data)

    def text(self) -> str:
        return b"".join(self._pieces).decode()


class Console(Sink):
    """Writes through GDB, so that paging, logging and `pipe` work."""

    def __init__(self, from_tty: bool) -> None:
        self.width = gdb.parameter("width") or 0
        # Having no width is the only sign that `pipe` or a script takes the output.
        on_screen = from_tty and self.width > 0 and os.isatty(1) and os.getenv("TERM") != "dumb"
        self.color = on_screen and gdb.parameter("style enabled") and not os.getenv("NO_COLOR")
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._wants_progress = on_screen and os.isatty(2)
        self._next_progress = time.monotonic() + _FIRST_PROGRESS_SECONDS
        self._shows_progress = False

    def write(self, data: bytes) -> None:
        self.close()
        gdb.write(self._decoder.decode(data))

    def progress(self, stage: str, done: int, total: int) -> None:
        if self._wants_progress and time.monotonic() >= self._next_progress:
            self._show(f"{stage}: {done / total:.0%}" if total else f"{stage}: {done}")
            self._shows_progress = True
            self._next_progress = time.monotonic() + _PROGRESS_SECONDS

    def close(self) -> None:
        if self._shows_progress:
            self._show("")
        self._wants_progress = self._shows_progress = False

    @staticmethod
    def _show(line: str) -> None:
        """Writes directly to the terminal, so that the line stays out of the pager and log."""
        os.write(2, (_WIPE_LINE + line).encode())
