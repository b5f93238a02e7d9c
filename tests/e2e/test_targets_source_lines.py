"""The lines of C frames, from DWARF in each form that compilers write."""

import pytest

from harness.runners import run

pytestmark = pytest.mark.interpreters("3.12")

LIBRARY = """\
#ifdef __cplusplus
namespace outer { extern "C" int call(int (*)(void));
#endif
static inline __attribute__((always_inline)) int inner(int (*callback)(void)) {
    return callback() + 1;
}
int call(int (*callback)(void)) {
    __asm__ volatile("nop");  // GCC writes an empty range at offset 0 as the end of its list.
    return inner(callback) * 3;
}
#ifdef __cplusplus
}
#endif
"""

# Each library calls back, and so is under the next one on the stack.
PROGRAM = """
import ctypes, sys, fixture
paths = sys.argv[1:]
@ctypes.CFUNCTYPE(ctypes.c_int)
def descend():
    return ctypes.CDLL(paths.pop()).call(descend) if paths else fixture.pause({})
descend()
"""

COMPILERS = [
    "gcc -gdwarf-2",
    "gcc -gdwarf-4 -gz=zlib-gnu",
    "gcc -gdwarf-5 -gz=zlib",
    "gcc -g -flto",
    "clang -gdwarf-5",
    "clang -g -gdwarf64",
    "clang -g -x c++",
]


def test_lines_and_inlined_calls(start, interpreter, tmp_path):
    source, script = tmp_path / "library.c", tmp_path / "descend.py"
    source.write_text(LIBRARY)
    script.write_text(PROGRAM)
    libraries = {str(tmp_path / f"{index}.so"): each for index, each in enumerate(COMPILERS)}
    for path, compiler in libraries.items():
        run([*compiler.split(), "-O2", "-shared", "-fPIC", source, "-o", path])

    (thread,) = start(interpreter, script, *libraries).json("stack", "--native")["threads"]
    places = {
        libraries[frame["module"]]: [
            (each["function"], each["file"], each["line"]) for each in [*frame["inlined"], frame]
        ]
        for frame in thread["frames"]
        if frame.get("module") in libraries
    }
    expected = [("inner", str(source), 5), ("call", str(source), 9)]
    assert places == dict.fromkeys(COMPILERS, expected)
