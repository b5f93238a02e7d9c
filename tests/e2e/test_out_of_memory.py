"""The library lives in a debugger, so a failed allocation ends the command and nothing else."""

import pytest

from harness.checks import assert_same_text, check_each
from harness.places import BUILD, OBHEAD
from harness.questions import commands
from harness.runners import TIMEOUT_SECONDS, run
from harness.targets import SMALL_RESERVE

STARVE = BUILD / "tests/starve/starve"
NOT_LOADED = 127

pytestmark = [
    pytest.mark.program("menagerie", environment=SMALL_RESERVE),
    pytest.mark.kinds("core"),
]


@pytest.fixture
def questions(target, tmp_path):
    places = {"NEW": target, "FILE": tmp_path / "written"}
    pictures = {
        f"{name} --dot": [name, target, "__main__.instance", "--dot"]
        for name in ("why", "referrers", "type")
    }
    pictures["folded"] = ["export", target, "--format=folded", "-o", places["FILE"]]
    return pictures | {
        command.name: [command.name, target, *command.fullest_question("__main__.table", **places)]
        for command in commands()
        if command.reads_cores
    }


@pytest.mark.interpreters("2.7", "3.11")
@pytest.mark.parametrize("form", ["--color=never", "--json"])
@pytest.mark.parametrize("trials", [8, pytest.param(500, marks=pytest.mark.long)])
def test_refused_allocations(questions, form, trials):
    timeout = TIMEOUT_SECONDS + trials
    check_each(questions, lambda words: run([STARVE, trials, *words, form], timeout=timeout))


@pytest.mark.unsanitized  # ASan cannot start under such a limit.
@pytest.mark.interpreters("default")
@pytest.mark.parametrize("ratio", [1.5, pytest.param(1.02, marks=pytest.mark.long)])
def test_limited_address_space(questions, ratio):
    def check(words):
        whole, limit, refusals = run([OBHEAD, *words]), 16 << 20, 0
        while True:
            result = run(["prlimit", f"--as={limit}", OBHEAD, *words], status=(0, 2, NOT_LOADED))
            if not result.returncode:
                break
            assert "memory" in result.stderr or result.returncode == NOT_LOADED, result.stderr
            refusals += 1
            limit = int(limit * ratio)
        assert refusals
        assert_same_text(result.stdout, whole.stdout)

    check_each(questions, check)
