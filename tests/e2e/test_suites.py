"""No test can drop out of a run unseen."""

import json
import shutil
import sys

import pytest

from harness.places import BUILD, ROOT
from harness.runners import run


def test_every_unit_test_is_built_and_run():
    known = json.loads((BUILD / "meson-info/intro-tests.json").read_text())
    sources = (ROOT / "tests/unit").glob("*/*.c")
    assert {test["name"] for test in known} == {f"{c.parent.name}-{c.stem}" for c in sources}


def test_every_file_of_end_to_end_tests_is_collected():
    names = {path.name for path in (ROOT / "tests/e2e").rglob("*.py")}
    assert {name for name in names if not name.startswith("test_")} == {"conftest.py"}


@pytest.fixture
def run_suite(tmp_path):
    """Runs one passing test and the given one under this project's conftest.py."""

    def run_suite(code, *options, status):
        for name in "conftest.py", "pytest.ini":
            shutil.copy(ROOT / "tests" / name, tmp_path)
        (tmp_path / "test_one.py").write_text("def test_one(): pass")
        (tmp_path / "test_other.py").write_text(f"import pytest, harness.runners\n{code}")
        command = [sys.executable, "-m", "pytest", ".", *options]
        environment = {"PYTHONPATH": str(ROOT / "tests"), "PYTEST_ADDOPTS": ""}
        return run(command, cwd=tmp_path, environment=environment, status=status).stdout

    return run_suite


NEEDS_A_PROGRAM = "def test(): harness.runners.run(['no-such-program'])"


@pytest.mark.parametrize("code", [NEEDS_A_PROGRAM, "pytest.importorskip('no_such_module')"])
def test_requiring_all_fails_on_what_cannot_run(run_suite, code):
    assert "1 passed" in run_suite(code, "-n0", "--python=debian", "--require-all", status=1)


def test_a_quick_run_ends_with_what_it_left_out(run_suite):
    others = "@pytest.mark.interpreters('2.7', '3.8')\ndef test_others(interpreter): pass"
    output = run_suite(f"{NEEDS_A_PROGRAM}\n{others}", "-n2", "--quick", status=0)
    assert output.splitlines()[-3:] == [
        "Tests that were left out:",
        "     2  they need other Pythons: get micromamba and pyenv, then `./dev test --all`",
        "     1  they need no-such-program, which `./dev test --all` installs",
    ]
