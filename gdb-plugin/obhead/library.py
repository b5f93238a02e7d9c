"""obhead/obhead.h, for ctypes."""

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

_NAME = "libobhead.so.0"

# From the plugin's folder: in the build tree, under a prefix, and in a checkout.
_PLACES = ("../inspector", "../../lib*", "../../lib/*-linux-*", "../build/inspector")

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


Describe = CFUNCTYPE(c_bool, c_void_p, POINTER(Inferior), c_void_p)
Read = CFUNCTYPE(c_bool, c_void_p, c_uint64, c_void_p, c_size_t)
Evaluate = CFUNCTYPE(c_bool, c_void_p, c_char_p, POINTER(c_uint64), c_void_p)


class Host(Structure):
    _fields_ = (
        ("describe", Describe),
        ("read", Read),
        ("evaluate", Evaluate),
        ("context", c_void_p),
    )


# The result, then the parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "obhead_session_create": (c_void_p, POINTER(Host)),
    "obhead_session_destroy": (None, c_void_p),
    "obhead_session_forget": (None, c_void_p),
    "obhead_session_reset": (None, c_void_p),
    "obhead_run": (c_int, c_void_p, c_size_t, POINTER(c_char_p), POINTER(Output)),
    "obhead_run_line": (c_int, c_void_p, c_char_p, POINTER(Output)),
    "obhead_message": (c_char_p, c_void_p),
}


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@functools.lru_cache(maxsize=None)
def functions() -> CDLL:
    folder = Path(__file__).resolve().parents[1]
    found = (path for place in _PLACES for path in sorted(folder.glob(f"{place}/{_NAME}")))
    library = CDLL(str(next(found, _NAME)))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library
