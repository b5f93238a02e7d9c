"""Real GDBs for the tests of the plugin."""

import pytest

from harness.debugger import RELEASES, Debugger


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def gdb(release, tmp_path):
    """Has the plugin, and no inferior yet."""
    with Debugger(release, tmp_path) as debugger:
        yield debugger
