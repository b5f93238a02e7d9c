"""Assertions whose failures stay readable when there are many cases or long texts."""

import os
import re
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any

CONTROLS = re.compile(r"[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def check_each(cases: Mapping[str, Any], check: Callable[[Any], None]) -> None:
    """Goes on past a failing case, and names all that failed."""
    assert cases, "there are no cases"
    failures = []
    for name, case in cases.items():
        try:
            check(case)
        except (AssertionError, LookupError) as error:
            line = traceback.extract_tb(error.__traceback__)[-1]
            failures.append(f"{name}, in {line.name}: {type(error).__name__}: {error}")
    if failures:
        raise AssertionError(f"{len(failures)} of {len(cases)} failed\n" + "\n".join(failures))


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def assert_same_text(actual: str, expected: str) -> None:
    """Shows only the surroundings of the first difference."""
    if actual != expected:
        at = len(os.path.commonprefix([actual, expected]))
        around = slice(max(at - 40, 0), at + 60)
        raise AssertionError(
            f"they differ at {at}\n  got      {actual[around]!r}\n  expected {expected[around]!r}"
        )


def assert_plain_text(text: str) -> None:
    """It holds nothing that a terminal would act on, but for newlines."""
    if found := CONTROLS.search(text):
        raise AssertionError(
            f"a control in {text[max(found.start() - 60, 0) : found.end() + 20]!r}"
        )
