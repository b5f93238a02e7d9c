"""Runs each test on the interpreters and kinds of target that it asks for. See docs/testing.md."""

import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import interpreters, needs, runners
from harness.left_out import LeftOut
from harness.stock import Stock
from harness.targets import KINDS, Process

STOCK = pytest.StashKey[Stock]()
LEFT_OUT = pytest.StashKey[LeftOut]()


def pytest_addoption(parser):
    def names(text):
        return text.split(",")

    parser.addoption("--python", type=names, help="only these interpreters, as in 2.7,3.14t")
    parser.addoption("--kind", type=names, default=KINDS, help="only these of live,core,gcore")
    parser.addoption("--quick", action="store_true", help="Debian's Python, and no downloads")
    parser.addoption("--long", action="store_true", help="also the soaks and extra interpreters")
    parser.addoption("--stripped", action="store_true", help="run on stripped interpreters")
    parser.addoption("--require-all", action="store_true", help="fail on whatever is missing")


def pytest_configure(config):
    options = config.option
    for given, known in (options.python or (), interpreters.LISTED), (options.kind, KINDS):
        for name in set(given) - set(known):
            raise pytest.UsageError(f"{name!r} is not one of {', '.join(known)}")
    if options.quick and options.require_all:
        raise pytest.UsageError("--require-all needs `./dev test --all`")
    # A shell makes its background jobs ignore SIGINT, and all that the tests start would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    needs.is_quick_run = options.quick
    stock = config.stash[STOCK] = Stock(options)
    config.add_cleanup(lambda: shutil.rmtree(stock.folder))
    config.add_cleanup(stock.drop_targets)
    for name in stock.usual:
        if not stock.is_available(name) and options.require_all:
            raise pytest.UsageError(f"the tests on Python {name} cannot run: {stock.missing[name]}")
    config.stash[LEFT_OUT] = LeftOut(config)
    config.pluginmanager.register(config.stash[LEFT_OUT])
    runners.isolate(stock.folder / "cache")


def chosen_interpreters(stock, marker):
    if not marker:
        return stock.usual
    if callable(marker.args[0]):
        return [name for name in stock.usual if marker.args[0](interpreters.describe(name))]
    names = dict.fromkeys(stock.default_name() if n == "default" else n for n in marker.args)
    if unknown := names.keys() - interpreters.LISTED.keys():
        raise ValueError(f"fixtures/interpreters.toml does not list {unknown}")
    return [name for name in names if name in (stock.options.python or names)]


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker
    stock = metafunc.config.stash[STOCK]
    if "interpreter" in metafunc.fixturenames:
        # One worker gets all of an interpreter's tests, so that each target is made once. The
        # default interpreter has too many tests for that, so they are handed out by file.
        groups = {stock.default_name(): metafunc.module.__name__}
        cases = [
            pytest.param(name, marks=pytest.mark.xdist_group(groups.get(name, name)))
            for name in chosen_interpreters(stock, marker("interpreters"))
        ]
        metafunc.parametrize("interpreter", cases, indirect=True)
    if "kind" in metafunc.fixturenames:
        kinds = marker("kinds").args if marker("kinds") else KINDS
        metafunc.parametrize("kind", [kind for kind in kinds if kind in stock.options.kind])


def interpreter_of(item):
    return item.callspec.params.get("interpreter", "") if hasattr(item, "callspec") else ""


def is_asked_for(item, options):
    """A test with no case stays, and shows as skipped, unless an option has removed its cases."""
    marker = item.get_closest_marker
    has_no_case = any("empty parameter set" in str(mark) for mark in item.iter_markers("skip"))
    return not (
        (has_no_case and (options.python or options.kind != KINDS))
        or (marker("long") and not options.long)
        or (marker("needs_dwarf") and options.stripped)
        or (marker("unsanitized") and runners.sanitizer_environment())
    )


def reason_to_leave_out(item, stock):
    name = interpreter_of(item)
    if stock.options.quick and name not in ("", "debian"):
        return "they need other Pythons: get micromamba and pyenv, then `./dev test --all`"
    return stock.missing.get(name)


@pytest.hookimpl(trylast=True)  # After -k and -m, whose choice is the user's own.
def pytest_collection_modifyitems(config, items):
    kept = []
    for item in items:
        if not is_asked_for(item, config.option):
            continue
        if reason := reason_to_leave_out(item, config.stash[STOCK]):
            config.stash[LEFT_OUT].deselected[reason] += 1
            continue
        if item.get_closest_marker("long"):
            item.add_marker(pytest.mark.timeout(0))
        kept.append(item)
    # The large groups go first and the single tests last, so that the workers end together.
    last = {config.stash[STOCK].default_name(): 1, "": 2}
    items[:] = sorted(kept, key=lambda t: (last.get(interpreter_of(t), 0), interpreter_of(t)))


def pytest_runtest_teardown(item, nextitem):
    if interpreter_of(item) != interpreter_of(nextitem):
        item.config.stash[STOCK].drop_targets()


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
