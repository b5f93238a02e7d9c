"""Loads libobhead, and declares for ctypes the parts of its C API that the plugin uses."""

from __future__ import annotations

import functools
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

NO_ANSWER = 2
REASON_SIZE = 1024
WATCH_WORDS = 4

_NAME = "libobhead.so.0"

# The library's folder, relative to the plugin's: when installed, in a build, and in a checkout.
_PLACES = (".", "../inspector", "../build/inspector")

Write = CFUNCTYPE(c_bool, c_void_p, c_void_p, c_size_t)
Progress = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_uint64, c_uint64)


class Output(Structure):
    _fields_ = (
        ("write", Write),
        ("progress", Progress),
        ("context", c_void_p),
        ("width", c_uint),
        ("is_terminal", c_bool),
        ("color", c_bool),
    )


class Module(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("debug_path", c_char_p),
        ("start", c_uint64),
        ("is_executable", c_bool),
    )


class Inferior(Structure):
    _fields_ = (
        ("modules", POINTER(Module)),
        ("module_count", c_size_t),
        ("core_path", c_char_p),
        ("maps", c_char_p),
        ("local_pid", c_int),
    )


class NativeFrame(Structure):
    _fields_ = (("instruction", c_uint64), ("stack_pointer", c_uint64))


class Position(Structure):
    _fields_ = (
        ("thread_id", c_int),
        ("frames", POINTER(NativeFrame)),
        ("frame_count", c_size_t),
        ("fatal_signal", c_int),
        ("signalled_thread_id", c_int),
        ("thread_pointer", c_uint64),
    )


Describe = CFUNCTYPE(c_bool, c_void_p, POINTER(Inferior), c_void_p)
Read = CFUNCTYPE(c_bool, c_void_p, c_uint64, c_void_p, c_size_t)
Evaluate = CFUNCTYPE(c_bool, c_void_p, c_char_p, POINTER(c_uint64), c_void_p)
Locate = CFUNCTYPE(c_bool, c_void_p, POINTER(Position), c_void_p)
Watch = CFUNCTYPE(c_bool, c_void_p, c_uint, POINTER(c_uint), c_void_p)
MayContinue = CFUNCTYPE(c_bool, c_void_p)


class Host(Structure):
    _fields_ = (
        ("describe", Describe),
        ("read", Read),
        ("evaluate", Evaluate),
        ("locate", Locate),
        ("watch", Watch),
        ("may_continue", MayContinue),
        ("context", c_void_p),
    )


class Value(Structure):
    _fields_ = (
        ("address", c_uint64),
        ("name", c_char_p),
        ("type", c_char_p),
        ("repr", c_char_p),
        ("has_children", c_bool),
    )


class Limits(Structure):
    _fields_ = (("items", c_size_t), ("nesting", c_uint), ("is_brief", c_bool))


class Completions(Structure):
    _fields_ = (("endings", c_char_p), ("wants_object", c_bool))


class WatchState(Structure):
    _fields_ = (("words", c_uint64 * WATCH_WORDS), ("changes", c_uint64), ("has_ended", c_bool))


# Each signature is the result type and then the parameter types.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "obhead_session_create": (c_void_p, POINTER(Host)),
    "obhead_session_destroy": (None, c_void_p),
    "obhead_session_forget": (None, c_void_p),
    "obhead_session_reset": (None, c_void_p),
    "obhead_run": (c_int, c_void_p, c_size_t, POINTER(c_char_p), POINTER(Output)),
    "obhead_run_line": (c_int, c_void_p, c_char_p, POINTER(Output)),
    "obhead_message": (c_char_p, c_void_p),
    "obhead_resolve": (c_bool, c_void_p, c_uint64, c_char_p, POINTER(Value)),
    "obhead_describe": (c_bool, c_void_p, c_uint64, POINTER(Limits), POINTER(Value)),
    "obhead_count_children": (c_bool, c_void_p, c_uint64, POINTER(c_uint64)),
    "obhead_list_children": (c_bool, c_void_p, c_uint64, c_uint64, c_size_t, POINTER(Value)),
    "obhead_complete": (c_bool, c_void_p, c_char_p, POINTER(Completions)),
    "obhead_watch_poll": (c_bool, c_void_p, c_uint, POINTER(WatchState)),
    "obhead_watch_remove": (None, c_void_p, c_uint),
}


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@functools.lru_cache(maxsize=None)
def functions() -> CDLL:
    folder = Path(__file__).resolve().parents[1]
    found = filter(Path.exists, (folder / place / _NAME for place in _PLACES))
    library = CDLL(str(next(found, _NAME)))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library
