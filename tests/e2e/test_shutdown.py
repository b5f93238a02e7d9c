import pytest


@pytest.mark.parametrize("moment", ["during", "after"])
def test_crash_at_shutdown_can_be_examined(interpreter, start, moment):
    core = start(interpreter, "shutdown", moment).core(crashes=True)
    assert core.json("info")["python"] == core.answers["python"]
    printed = core.text("print", core.answers["survivor"])
    # Some versions end by freeing the interned strings, and with them the name of its module.
    assert printed.removeprefix("__main__.") == "Survivor(items=[7, None])\n"
    assert "starting or ending" in core.error("print", "__main__.survivor")
    core.path.unlink()
