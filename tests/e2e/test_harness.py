"""The other tests prove little unless the harness gives them what it says."""

import sys

import pytest

from harness.runners import run


def test_list_describes_the_interpreter(interpreter):
    version, free_threaded, debug_build = interpreter.evaluate(
        "[sys.version_info[:2], sysconfig.get_config_var('Py_GIL_DISABLED'),"
        " hasattr(sys, 'gettotalrefcount')]"
    )
    assert tuple(version) == interpreter.version
    assert bool(free_threaded) == interpreter.free_threaded
    assert debug_build == interpreter.debug_build


@pytest.mark.interpreters("2.7", "3.14t", "debian")
def test_stripped_copy_runs_without_debug_information(interpreter, start, tmp_path):
    copy = interpreter.stripped_copy(tmp_path)
    assert copy.binary.parent == tmp_path
    sections = run(["readelf", "--section-headers", "--wide", copy.binary]).stdout
    assert ".dynsym" in sections
    assert not [word for word in (".symtab", "debug", "build-id") if word in sections]
    assert "order" in start(copy, "shop").answers


def test_sanitizer_report_fails_whatever_the_status():
    with pytest.raises(AssertionError, match="sanitizer report"):
        run([sys.executable, "-c", "exit('==1==ERROR: LeakSanitizer: leaks')"], status=1)


def test_unexpected_status_fails():
    with pytest.raises(AssertionError, match="exit status 1"):
        run(["false"])
