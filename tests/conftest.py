"""Runs each test on the interpreters and kinds of target that it asks for. See docs/testing.md."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import interpreters, runners
from harness.places import UnavailableError
from harness.targets import KINDS, Process, make_target


def pytest_addoption(parser):
    def names(text):
        return text.split(",")

    parser.addoption("--python", type=names, help="only these interpreters, as in 2.7,3.14t")
    parser.addoption("--kind", type=names, default=KINDS, help="only these of live,core,gcore")
    parser.addoption("--long", action="store_true", help="also the soaks and extra interpreters")
    parser.addoption("--stripped", action="store_true", help="run on stripped interpreters")
    parser.addoption("--require-all", action="store_true", help="fail on whatever is missing")


class Stock:
    """The interpreters of this run, and the targets that its tests share."""

    def __init__(self, options):
        self.options = options
        self.folder = Path(tempfile.mkdtemp(prefix="obhead-tests-"))
        self.usual = options.python or [
            name
            for name, entry in interpreters.LISTED.items()
            if (options.long or not entry.get("extra"))
            and ((options.long and options.stripped) or not entry.get("unseen"))
        ]
        self.found, self.missing, self.stripped, self.targets = {}, {}, {}, {}
        self.cleanups = ExitStack()

    def is_available(self, name):
        if name not in self.found and name not in self.missing:
            try:
                self.found[name] = interpreters.find(name)
            except UnavailableError as error:
                self.missing[name] = str(error)
        return name in self.found

    def interpreter(self, name):
        if not self.is_available(name):
            raise UnavailableError(f"Python {name}: {self.missing[name]}")
        if self.options.stripped and name not in self.stripped:
            self.stripped[name] = self.found[name].stripped_copy(self.folder / "stripped" / name)
        return self.stripped.get(name, self.found[name])

    def target(self, kind, interpreter, *program, **options):
        key = repr((kind, interpreter, program, options))
        if key not in self.targets:
            folder = Path(tempfile.mkdtemp(dir=self.folder))
            self.cleanups.callback(shutil.rmtree, folder)
            self.targets[key] = make_target(kind, interpreter, folder, *program, **options)
            if kind == "live":
                self.cleanups.enter_context(self.targets[key])
        return self.targets[key]

    def drop_targets(self):
        self.cleanups.close()
        self.targets.clear()


STOCK = pytest.StashKey[Stock]()


def pytest_configure(config):
    options = config.option
    for given, known in (options.python or (), interpreters.LISTED), (options.kind, KINDS):
        for name in set(given) - set(known):
            raise pytest.UsageError(f"{name!r} is not one of {', '.join(known)}")
    stock = config.stash[STOCK] = Stock(options)
    config.add_cleanup(lambda: shutil.rmtree(stock.folder))
    config.add_cleanup(stock.drop_targets)
    for name in stock.usual:
        if not stock.is_available(name) and options.require_all:
            raise pytest.UsageError(f"Python {name} is required: {stock.missing[name]}")
    runners.isolate(stock.folder / "cache")


def pytest_terminal_summary(terminalreporter, config):
    for name, reason in config.stash[STOCK].missing.items():
        terminalreporter.write_line(f"left out Python {name}: {reason}", yellow=True)


def chosen_interpreters(stock, marker):
    if marker and isinstance(marker.args[0], str):
        return [name for name in marker.args if name in (stock.options.python or marker.args)]
    names = filter(stock.is_available, stock.usual)
    return [name for name in names if not marker or marker.args[0](stock.found[name])]


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker
    stock = metafunc.config.stash[STOCK]
    if "interpreter" in metafunc.fixturenames:
        # One worker gets all of an interpreter's tests, so that each target is made once.
        cases = [
            pytest.param(name, marks=pytest.mark.xdist_group(name))
            for name in chosen_interpreters(stock, marker("interpreters"))
        ]
        metafunc.parametrize("interpreter", cases, indirect=True)
    if "kind" in metafunc.fixturenames:
        kinds = marker("kinds").args if marker("kinds") else KINDS
        metafunc.parametrize("kind", [kind for kind in kinds if kind in stock.options.kind])


def group_of(item):
    marker = item and item.get_closest_marker("xdist_group")
    return marker.args[0] if marker else ""


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        has_no_case = any("empty parameter set" in str(mark) for mark in item.iter_markers("skip"))
        if config.option.stripped and item.get_closest_marker("needs_dwarf"):
            return False
        return not has_no_case and (config.option.long or not item.get_closest_marker("long"))

    items[:] = sorted(filter(is_wanted, items), key=group_of, reverse=True)
    for item in items:
        if item.get_closest_marker("long"):
            item.add_marker(pytest.mark.timeout(0))


def pytest_runtest_teardown(item, nextitem):
    if group_of(item) != group_of(nextitem):
        item.config.stash[STOCK].drop_targets()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that lacks something of the machine is skipped with the remedy, except in CI."""
    report = (yield).get_result()
    lacks = call.excinfo and call.excinfo.errisinstance(UnavailableError)
    if lacks and not item.config.option.require_all:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, str(call.excinfo.value))


@pytest.fixture
def interpreter(request):
    return request.config.stash[STOCK].interpreter(request.param)


@pytest.fixture
def shared(request):
    """shared(kind, interpreter, program, *arguments): a target that no test may change."""
    return request.config.stash[STOCK].target


@pytest.fixture
def target(request, shared, interpreter, kind):
    """The program of the test's `program` mark, or else the shop; shared."""
    marker = request.node.get_closest_marker("program", pytest.mark.program("shop").mark)
    return shared(kind, interpreter, *marker.args, **marker.kwargs)


@pytest.fixture
def start():
    """start(interpreter, program, *arguments): a process for this test alone."""
    with ExitStack() as cleanups:

        def start(interpreter, *program, **options):
            folder = Path(cleanups.enter_context(tempfile.TemporaryDirectory(prefix="obhead-")))
            return cleanups.enter_context(Process(interpreter, folder, *program, **options))

        yield start
