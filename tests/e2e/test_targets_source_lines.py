"""C frames and their lines, from DWARF in each form that compilers write."""

import pytest

from harness.runners import run

pytestmark = pytest.mark.interpreters("default")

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


@pytest.fixture
def source(tmp_path):
    (tmp_path / "library.c").write_text(LIBRARY)
    return tmp_path / "library.c"


@pytest.fixture
def script(tmp_path):
    (tmp_path / "descend.py").write_text(PROGRAM)
    return tmp_path / "descend.py"


def test_lines_and_inlined_calls(start, interpreter, source, script, tmp_path):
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


def test_unwinding_tables_in_a_debug_file(start, interpreter, source, script, tmp_path):
    """As musl has them."""
    library, debug_file = tmp_path / "library.so", tmp_path / "library.debug"
    without_tables = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
    run(["gcc", "-g", "-O2", *without_tables, "-shared", "-fPIC", source, "-o", library])
    run(["objcopy", "--only-keep-debug", library, debug_file])
    run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", library])

    (thread,) = start(interpreter, script, library).json("stack", "--native")["threads"]
    native = [frame for frame in thread["frames"] if frame.get("native")]
    place = [frame["module"] for frame in native].index(str(library))
    assert "libffi" in native[place + 1]["module"]
    assert "Py_BytesMain" in [frame["function"] for frame in native[place:]]
