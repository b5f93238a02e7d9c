"""Under `ulimit -f`, a file that would be too large is an error, and no part of it is left."""

import gzip
import os

import pytest

from harness.places import BUILD, OBHEAD
from harness.runners import run, sanitizer_environment

LIMITED = ["prlimit", "--fsize=200"]

pytestmark = [pytest.mark.interpreters("default"), pytest.mark.kinds("core")]

# A program that uses the library, and that SIGXFSZ would end.
HOST = """
import ctypes, signal, sys
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
library = ctypes.CDLL(sys.argv[1])
library.obhead_session_create.restype = ctypes.c_void_p
library.obhead_message.restype = ctypes.c_char_p
session = ctypes.c_void_p(library.obhead_session_create(None))
discard = ctypes.CFUNCTYPE(ctypes.c_bool)(lambda: True)
output = (ctypes.c_void_p * 4)(ctypes.cast(discard, ctypes.c_void_p))
words = (ctypes.c_char_p * len(sys.argv[2:]))(*map(str.encode, sys.argv[2:]))
status = library.obhead_run(session, ctypes.c_size_t(len(words)), words, output)
sys.stderr.write(library.obhead_message(session).decode())
sys.exit(status)
"""


@pytest.fixture(params=["program", "library"])
def limited(request):
    library = ["python3", "-B", "-c", HOST, BUILD / "inspector/libobhead.so"]
    starter = [OBHEAD] if request.param == "program" else library
    preload = sanitizer_environment() if request.param == "library" else {}

    def limited(*words, status, size=200, **environment):
        command = ["prlimit", f"--fsize={size}", *starter, *words]
        return run(command, status=status, environment=preload | environment)

    return limited


def test_no_part_of_a_file_is_left(target, limited, tmp_path):
    for words in (
        ["export", target, "--format=heapsnapshot"],
        ["export", target, "--format=folded"],
        ["why", target, "__main__.order", "--dot"],
    ):
        assert "ulimit -f" in limited(*words, "-o", tmp_path / "file", status=2).stderr
        assert not os.listdir(tmp_path)


@pytest.mark.needs_dwarf
def test_a_layout_is_not_saved(interpreter, limited, tmp_path):
    result = limited("layout", interpreter.binary, "--save", tmp_path / "file", status=2)
    assert "ulimit -f" in result.stderr
    assert not os.listdir(tmp_path)


@pytest.mark.needs_dwarf
def test_the_cache_is_left_empty(target, limited, tmp_path):
    limited("info", target, status=0, size=0, XDG_CACHE_HOME=str(tmp_path))
    assert not list(tmp_path.glob("obhead/*"))
    target.text("info", environment={"XDG_CACHE_HOME": str(tmp_path)})
    assert list(tmp_path.glob("obhead/*"))


def test_a_redirected_answer(tmp_path):
    script = ["sh", "-c", '"$0" help > "$1"', OBHEAD, tmp_path / "answer"]
    assert "File too large" in run([*LIMITED, *script], status=2).stderr


def test_the_copy_of_a_process(interpreter, shared, limited):
    assert "ulimit -f" in limited("heap", shared("live", interpreter, "shop"), status=2).stderr


def test_a_compressed_core(target, limited, tmp_path):
    packed = tmp_path / "core.gz"
    with target.path.open("rb") as core:
        packed.write_bytes(gzip.compress(core.read(1 << 16)))
    assert "ulimit -f" in limited("info", packed, status=2).stderr
