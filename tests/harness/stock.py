"""The interpreters of a test run, and the targets that its tests share."""

import shutil
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import interpreters
from harness.interpreters import Interpreter
from harness.places import UnavailableError
from harness.targets import Process, Target, make_target


class Stock:
    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.folder = Path(tempfile.mkdtemp(prefix="obhead-tests-"))
        self.usual: list[str] = options.python or [
            name
            for name, entry in interpreters.LISTED.items()
            if (options.long or not entry.get("extra"))
            and ((options.long and options.stripped) or not entry.get("unseen"))
        ]
        self.found: dict[str, Interpreter] = {}
        self.missing: dict[str, str] = {}
        self.stripped: dict[str, Interpreter] = {}
        self.targets: dict[str, Target] = {}
        self.cleanups = ExitStack()

    def is_available(self, name: str) -> bool:
        """Fetches the interpreter if need be. `missing` keeps the remedy for one that is not."""
        if name not in self.found and name not in self.missing:
            try:
                self.found[name] = interpreters.find(name)
            except UnavailableError as error:
                self.missing[name] = str(error)
        return name in self.found

    def default_name(self) -> str:
        """The interpreter for the tests that do not depend on the version."""
        if "3.12" in self.usual and self.is_available("3.12"):
            return "3.12"
        return "debian"

    def interpreter(self, name: str) -> Interpreter:
        if not self.is_available(name):
            raise UnavailableError(self.missing[name])
        if self.options.stripped and name not in self.stripped:
            self.stripped[name] = self.found[name].stripped_copy(self.folder / "stripped" / name)
        return self.stripped.get(name, self.found[name])

    def target(self, kind: str, interpreter: Interpreter, *program: Any, **options: Any) -> Target:
        key = repr((kind, interpreter, program, options))
        if key not in self.targets:
            folder = Path(tempfile.mkdtemp(dir=self.folder))
            self.cleanups.callback(shutil.rmtree, folder)
            target = self.targets[key] = make_target(kind, interpreter, folder, *program, **options)
            if isinstance(target, Process):
                self.cleanups.enter_context(target)
        return self.targets[key]

    def drop_targets(self) -> None:
        self.cleanups.close()
        self.targets.clear()
