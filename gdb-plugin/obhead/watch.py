"""Sets and follows the GDB watchpoints for `obhead watch`.

No breakpoint may be changed while GDB decides whether to stop. But GDB watches all the memory that
an expression reads, and evaluates it anew at each hit. So the expression reads the words that the
library asks for, and its value is the number of changes that the library has seen.
"""

from __future__ import annotations

import contextlib
import itertools
from typing import TYPE_CHECKING

import gdb

from obhead import library
from obhead.errors import Error, plain_errors
from obhead.output import Console

if TYPE_CHECKING:
    from obhead.session import Session


class _Watch:
    def __init__(self, session: Session, identity: int) -> None:
        self.session = session
        self.identity = identity
        self.state = library.WatchState()
        self.watchpoint: gdb.Breakpoint | None = None

    def show(self) -> None:
        assert self.watchpoint
        try:
            with plain_errors():
                self.session.run(
                    ["watch", f"--show={self.watchpoint.number}"], Console(from_tty=True)
                )
        except Error as error:
            gdb.write(f"{error}\n", gdb.STDERR)


_watches: dict[int, _Watch] = {}
_keys = itertools.count(1)


class _Function(gdb.Function):  # type: ignore[misc]
    """Used by `obhead watch`: returns the count of changes, or one of the watched words."""

    def invoke(self, key: gdb.Value, word: gdb.Value | None = None) -> int:
        with plain_errors():
            if int(key) not in _watches:
                raise Error("that watch has ended; use `obhead watch` again")
            watch = _watches[int(key)]
            if word is not None:
                return int(watch.state.words[int(word)])
            watch.session.call("obhead_watch_poll", watch.identity, watch.state)
            return int(watch.state.changes)


def _set_watchpoint(key: int) -> gdb.Breakpoint:
    words = "|".join(f"*(long*)$_obhead({key},{index})" for index in range(library.WATCH_WORDS))
    gdb.execute(f"with language c -- watch $_obhead({key})+0*({words})", to_string=True)
    watchpoint = gdb.breakpoints()[-1]
    if watchpoint.type != gdb.BP_HARDWARE_WATCHPOINT:
        watchpoint.delete()
        raise gdb.error("GDB has no hardware watchpoints here; see `show can-use-hw-watchpoints`")
    watchpoint.silent = True
    return watchpoint


def start(session: Session, identity: int) -> int:
    """Sets a watchpoint for one of the library's watches, and returns its number."""
    if session.inferior.connection.type == "core":
        raise gdb.error("nothing changes in a core; watch a process that can run")
    key = next(_keys)
    watch = _watches[key] = _Watch(session, identity)
    try:
        watch.watchpoint = _set_watchpoint(key)
    except BaseException:
        del _watches[key]
        raise
    return int(watch.watchpoint.number)


def _stopped(event: gdb.StopEvent) -> None:
    for watch in list(_watches.values()):
        if watch.state.has_ended or watch.watchpoint in getattr(event, "breakpoints", ()):
            with contextlib.suppress(KeyboardInterrupt):
                watch.show()
        if watch.state.has_ended and watch.watchpoint:
            watch.watchpoint.delete()


def _exited(event: gdb.ExitedEvent) -> None:
    for watch in list(_watches.values()):
        if watch.session.inferior == event.inferior and watch.watchpoint:
            gdb.write(f"Watchpoint {watch.watchpoint.number} deleted, as its process is gone.\n")
            watch.watchpoint.delete()


def _deleted(watchpoint: gdb.Breakpoint) -> None:
    for key, watch in list(_watches.items()):
        if watch.watchpoint is watchpoint:
            del _watches[key]
            with contextlib.suppress(Error):  # The session may have gone first.
                watch.session.call("obhead_watch_remove", watch.identity)


def register() -> None:
    _Function("_obhead")
    gdb.events.stop.connect(_stopped)
    gdb.events.exited.connect(_exited)
    gdb.events.breakpoint_deleted.connect(_deleted)
