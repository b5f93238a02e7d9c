"""What docs/limits.md says of deep nesting, on a stack as small as a debugger's thread may have."""

import json

import pytest

from harness.checks import check_each
from harness.places import OBHEAD
from harness.questions import commands
from harness.runners import run, sanitizer_environment

DEPTH = 20000

pytestmark = [
    pytest.mark.program("extremes", DEPTH),
    pytest.mark.interpreters("default"),
    pytest.mark.kinds("core"),
]


def answer(*words, status=0):
    stack = (8 if sanitizer_environment() else 2) << 20
    command = ["prlimit", f"--stack={stack}", OBHEAD, *words, "--json"]
    return json.loads(run(command, status=status).stdout)


def test_a_full_value_is_cut_at_the_stated_depth(target):
    def check(name):
        is_cut = name not in ("closures", "generators")  # which do not show what they hold
        printed = answer("print", target, f"__main__.{name}", "--full", status=3 if is_cut else 0)
        assert ("…" in printed["object"]["repr"]) == is_cut

    check_each({name: name for name in target.answers}, check)
    text = answer("print", target, "__main__.lists", "--full", status=3)["object"]["repr"]
    assert text == "[" * 2000 + "…" + "]" * 2000


def test_every_command_follows_long_chains(target, tmp_path):
    def check(command):
        places = {"NEW": target, "FILE": tmp_path / "written"}
        words = command.fullest_question(target.answers["instances"], **places)
        assert answer(command.name, target, *words)["complete"]

    check_each({command.name: command for command in commands() if command.reads_cores}, check)


def test_a_key_may_nest_32_tuples(target):
    def message(depth):
        return target.error("print", f"__main__.dicts[{'(' * depth}1{',)' * depth}]")

    assert "may nest" not in message(31)
    assert "may nest 32 deep" in message(10000)
