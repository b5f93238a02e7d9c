"""Keeps one library session for each inferior, and invalidates its caches on GDB's events."""

from __future__ import annotations

import ctypes
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import Any, Callable, Sequence

import gdb

from obhead import expressions, library, watch
from obhead.errors import Error
from obhead.objfiles import Files
from obhead.output import Sink

_FATAL_SIGNALS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS")


def _with_result(function: Callable[..., object]) -> Callable[..., bool]:
    """Wraps a callback whose last two parameters receive the result and the error message."""

    def callback(*arguments: Any) -> bool:
        *given, result, reason = arguments
        try:
            result[0] = function(*given)
        except gdb.error as error:
            data = library.encode(str(error).rstrip("."))[: library.REASON_SIZE - 1] + b"\0"
            ctypes.memmove(reason, data, len(data))
            return False
        return True

    return callback


def _is_executing() -> bool:
    """A thread also counts as running while GDB holds it to test a breakpoint's condition."""
    thread = gdb.selected_thread()
    try:
        return bool(thread and thread.is_running() and not gdb.newest_frame())
    except gdb.error:
        return True


class Session:
    def __init__(self, inferior: gdb.Inferior) -> None:
        self.inferior = inferior
        # Events only set these flags, because an event can come during a call of the library.
        self.memory_is_stale = True
        self.files_are_stale = False
        self.crash = (0, 0)  # the fatal signal that the inferior stopped at, and its thread
        self._files: Files | None = None
        self._is_refused = False
        self._depth = 0
        self._moment = 0
        self._failure: BaseException | None = None
        self._host = library.Host(
            describe=library.Describe(self._guarded(_with_result(self._describe))),
            read=library.Read(self._guarded(self._read)),
            evaluate=library.Evaluate(self._guarded(_with_result(expressions.evaluate))),
            locate=library.Locate(self._guarded(_with_result(self._locate))),
            watch=library.Watch(self._guarded(_with_result(partial(watch.start, self)))),
            may_continue=library.MayContinue(self._guarded(lambda: True)),
        )
        self._library = library.functions()
        self._handle = self._library.obhead_session_create(self._host)
        if not self._handle:
            raise Error("obhead is out of memory")

    def close(self) -> None:
        self._library.obhead_session_destroy(self._handle)
        self._handle = None
        self._drop_files()

    def run(self, command: str | Sequence[str], sink: Sink) -> None:
        """Runs a command, given as a typed line or as a list of words."""
        output = self._output(sink)
        # Only commands check this: reading a frame in a watchpoint's expression makes it slow.
        self._is_refused = _is_executing()
        self.files_are_stale |= self._is_refused
        try:
            if isinstance(command, str):
                status = self.call("obhead_run_line", library.encode(command), output)
            else:
                words = (ctypes.c_char_p * len(command))(*map(library.encode, command))
                status = self.call("obhead_run", len(command), words, output)
        finally:
            self._is_refused = False
            sink.close()
        if sink.interrupt:
            raise sink.interrupt
        if status == library.NO_ANSWER:
            raise self.error()

    def _output(self, sink: Sink) -> library.Output:
        def write(data: int, length: int) -> bool:
            try:
                sink.write(ctypes.string_at(data, length))
            except KeyboardInterrupt as interrupt:
                # This is usually the pager's "q", which is no reason to drop a heap's index.
                sink.interrupt = interrupt
            return not sink.interrupt

        def progress(stage: bytes, done: int, total: int) -> bool:
            sink.progress(stage.decode(), done, total)
            return True

        return library.Output(
            write=library.Write(self._guarded(write)),
            progress=library.Progress(self._guarded(progress)),
            width=sink.width,
            is_terminal=True,
            color=sink.color,
        )

    def error(self) -> Error:
        return Error(self._library.obhead_message(self._handle).decode())

    def moment(self) -> int:
        """Returns a number that changes whenever cached answers may have become stale."""
        return self._moment + self.memory_is_stale

    def require(self, name: str, *arguments: object) -> None:
        """Calls the library, and raises its message if the call returns false."""
        if not self.call(name, *arguments):
            raise self.error()

    def call(self, name: str, *arguments: object) -> Any:
        """Calls the library on this session, and raises what its callbacks could not."""
        if not self._handle:
            raise Error("that inferior has been removed")
        if not self._depth:
            self._refresh()
        # Ctrl-C is raised at a callback's very first instruction, outside any `try`. ctypes hands
        # it to this hook, and leaves the callback's result undefined.
        outer_hook = sys.unraisablehook
        self._depth += 1
        try:
            sys.unraisablehook = self._note_unraisable
            return getattr(self._library, name)(self._handle, *arguments)
        finally:
            sys.unraisablehook = outer_hook
            self._depth -= 1
            if self._failure:
                # What the library has learned since the failure cannot be trusted.
                self.memory_is_stale = self.files_are_stale = True
                failure, self._failure = self._failure, None
                raise failure

    def _note_unraisable(self, unraisable: Any) -> None:
        self._failure = unraisable.exc_value

    def _guarded(self, callback: Callable[..., bool]) -> Callable[..., bool]:
        """Wraps a callback. After any callback has raised, all fail, which ends the work."""

        def guard(_context: object, *arguments: object) -> bool:
            try:
                return not self._failure and callback(*arguments)
            except BaseException as failure:
                self._failure = failure
                return False

        return guard

    def _refresh(self) -> None:
        if self.files_are_stale:
            self._library.obhead_session_reset(self._handle)
            self._drop_files()
            self.files_are_stale = False
        if self.memory_is_stale:
            self._library.obhead_session_forget(self._handle)
            self._moment += 1
            # Between two breakpoint conditions, threads count as running and no event comes.
            self.memory_is_stale = any(thread.is_running() for thread in self.inferior.threads())
            if self._files and self._files.is_remote and not self.memory_is_stale:
                self._library.obhead_session_reset(self._handle)  # for its new memory map

    def _drop_files(self) -> None:
        if self._files:
            self._files.close()
        self._files = None

    def _read(self, address: int, buffer: int, size: int) -> bool:
        try:
            data = self.inferior.read_memory(address, size)
        except (gdb.MemoryError, ValueError):
            return False
        ctypes.memmove(buffer, (ctypes.c_char * size).from_buffer(data), size)
        return True

    def _describe(self) -> library.Inferior:
        if not self.inferior.threads():
            raise gdb.error("there is no process; use `run`, `attach` or `core-file` first")
        if self._is_refused:
            raise gdb.error("the inferior is running; stop it with `interrupt` first")
        self._files = self._files or Files()
        return self._files.describe()

    def _locate(self) -> library.Position:
        frames = [frame := gdb.selected_frame()]
        while frame := frame.newer():
            if frame.type() != gdb.INLINE_FRAME:
                frames.append(frame)
        places = [
            library.NativeFrame(frame.pc() - (index > 0), int(frame.read_register("sp")))
            for index, frame in enumerate(reversed(frames))
        ]
        self._frames = (library.NativeFrame * len(places))(*places)
        thread_id = gdb.selected_thread().ptid[1]
        pointer = _thread_pointer(frames[0])
        return library.Position(thread_id, self._frames, len(places), *self.crash, pointer)


def _thread_pointer(frame: gdb.Frame) -> int:
    """Returns the thread pointer, which identifies a thread over gdbserver before 3.11."""
    for register in "fs_base", "tpidr":
        with suppress(ValueError, gdb.error):
            return int(frame.read_register(register))
    return 0


_sessions: dict[int, Session] = {}


def current() -> Session:
    inferior = gdb.selected_inferior()
    if inferior.num not in _sessions:
        _sessions[inferior.num] = Session(inferior)
    return _sessions[inferior.num]


def _memory_changed(_event: object) -> None:
    for session in _sessions.values():
        session.memory_is_stale = True


def _files_changed(_event: object) -> None:
    for session in _sessions.values():
        session.memory_is_stale = session.files_are_stale = True


def _stopped(event: gdb.StopEvent) -> None:
    name = getattr(event, "stop_signal", None)
    thread = event.inferior_thread or gdb.selected_thread()
    if name in _FATAL_SIGNALS:
        current().crash = (signal.Signals[name], thread.ptid[1])


def _resumed(event: gdb.ThreadEvent) -> None:
    for session in _sessions.values():
        if not event.inferior_thread or event.inferior_thread.inferior == session.inferior:
            session.crash = (0, 0)


def _inferior_deleted(event: gdb.InferiorDeletedEvent) -> None:
    if event.inferior.num in _sessions:
        _sessions.pop(event.inferior.num).close()


def _gdb_exiting(_event: object) -> None:
    while _sessions:
        _sessions.popitem()[1].close()


def follow_events() -> None:
    events = gdb.events
    writes = events.memory_changed, events.register_changed
    for event in (events.cont, events.stop, events.inferior_call, *writes):
        event.connect(_memory_changed)
    for event in events.new_objfile, events.free_objfile, events.clear_objfiles, events.exited:
        event.connect(_files_changed)
    events.stop.connect(_stopped)
    events.cont.connect(_resumed)
    events.connection_removed.connect(_files_changed)
    events.inferior_deleted.connect(_inferior_deleted)
    events.gdb_exiting.connect(_gdb_exiting)
