"""The values of torch, pandas and SQLAlchemy, against what those libraries say."""

import re

import pytest

from harness import conda
from harness.interpreters import Interpreter

VERSIONS = {"corpus-newer": (3, 14), "data-2023": (3, 10)}
RELEASES = [
    pytest.param(name, marks=pytest.mark.long)
    for name in ("corpus-3.12", "corpus-newer", "data-2023", "data-2024")
]


def python_of(name):
    return Interpreter(name, VERSIONS.get(name, (3, 12)), conda.environment(name) / "bin/python")


def printed(target, path, *options):
    return target.json("print", f"__main__.{path}", *options)["object"]["repr"]


@pytest.mark.unsanitized
@pytest.mark.parametrize("environment", ["corpus-sample", *RELEASES[1:]])
def test_tensors_show_shape_dtype_and_device(start, environment):
    process = start(python_of(environment), "tensor_values")
    assert printed(process, "TENSORS", "--full") == f"[{', '.join(process.answers['tensors'])}]"
    for name, expected in process.answers["getters"].items():
        assert printed(process, f"grid.{name}") == expected
    assert printed(process, "tagged").endswith("device='cpu', note='kept')")
    assert "shape=" not in printed(process, "UNKNOWN")
    assert "without running code" in process.error("print", "__main__.UNKNOWN[0].shape")


@pytest.mark.parametrize("environment", ["real-programs", *RELEASES])
def test_frames_show_shape_and_columns(start, environment):
    process = start(python_of(environment), "pandas_values")
    assert printed(process, "FRAMES", "--full") == f"[{', '.join(process.answers['frames'])}]"
    for index, (shape, name, values) in enumerate(process.answers["series"]):
        text = printed(process, f"SERIES[{index}]")
        assert f"(shape={shape}, " + (f"name={name!r}, " if name else "") in text
        assert text.endswith(f", values={values})")
    assert printed(process, "wide").endswith(
        "(shape=(10, 1000), columns=['c0', 'c1', 'c2', …, 'c997', 'c998', 'c999'])"
    )
    assert printed(process, "wide.shape") == "(10, 1000)"
    assert printed(process, "sales.columns") == printed(process, "SERIES[-2]")
    assert printed(process, "sales.index").endswith("values=[0, 1, 2])")
    assert re.search(r"\(shape=\(3,\), values=<[\w.]+DatetimeArray at ", printed(process, "zoned"))
    assert "_mgr='gone'" in printed(process, "broken")


@pytest.mark.parametrize("environment", RELEASES[:2])
def test_a_pool_is_not_all_logger(start, environment):
    process = start(python_of(environment), "connection_pool")
    text = printed(process, "pool")
    assert [name for name in process.answers["names"] if f"{name}=" not in text] == []
    assert f"_overflow={process.answers['overflow']}," in text
    assert "queue=deque([sqlalchemy.pool.base._ConnectionRecord(" in text
