"""One command can open any number of targets."""

import resource

import pytest

from harness.places import BUILD
from harness.runners import run

pytestmark = pytest.mark.interpreters("3.12")


def each(*words, **options):
    return run([BUILD / "tests/many-targets", "each", *words], **options).stdout.splitlines()


@pytest.mark.parametrize("flags", [[], ["--together"]])
def test_each_target_gives_its_own_answer(start, interpreter, tmp_path, flags):
    first, second = start(interpreter, "counting"), start(interpreter, "counting")
    cores = [tmp_path / "1", tmp_path / "2"]
    for core in cores:
        first.text("snapshot", "-o", core)
        first.resume()
    (tmp_path / "bad").write_text("not a core")
    lines = each(*flags, cores[0], first.pid, tmp_path / "bad", cores[1], second.pid)
    assert lines.pop(2).startswith(f"failed: {tmp_path / 'bad'}")
    assert lines == ["1", "3", "2", "1"]


def test_a_closed_target_gives_back_its_descriptors(start, interpreter, tmp_path):
    limit = 32
    start(interpreter, "counting").text("snapshot", "-o", tmp_path / "core")
    names = [tmp_path / f"core.{number}" for number in range(limit)]
    for name in names:
        name.symlink_to("core")

    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    assert each(*names, preexec_fn=restrict) == ["1"] * limit
