"""A pytest plugin that ends the run with the tests that were left out, and why."""

from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

from harness.places import UnavailableError


class LeftOut:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.deselected: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        """A test that lacks something of the machine is skipped, with the remedy as the reason."""
        report = (yield).get_result()
        lacks = call.excinfo and call.excinfo.errisinstance(UnavailableError)
        if lacks and not self.config.option.require_all:
            report.outcome = "skipped"
            report.longrepr = (str(item.path), 0, str(call.excinfo.value))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.skipped:
            self.skipped[report.longrepr[2].removeprefix("Skipped: ")] += 1

    pytest_collectreport = pytest_runtest_logreport

    def pytest_testnodedown(self, node: Any) -> None:
        """Under xdist only the workers collect, and each of them deselects the same tests."""
        self.deselected |= Counter(getattr(node, "workeroutput", {}).get("deselected"))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["deselected"] = dict(self.deselected)
        elif self.config.option.require_all and self.skipped:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_unconfigure(self) -> None:
        reasons = self.deselected + self.skipped
        if reasons and not hasattr(self.config, "workeroutput"):
            failing = ", which fails this run" if self.config.option.require_all else ""
            print(f"\nTests that were left out{failing}:")
            for reason, count in reasons.most_common():
                print(f"{count:6}  {reason}")
