"""`obhead` and its subcommands, which are the library's."""

from __future__ import annotations

import contextlib
import json
from typing import Iterator

import gdb

from obhead import session
from obhead.output import Collector, Console
from obhead.session import Error


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """GDB would show any other exception as a fault in a script."""
    try:
        yield
    except Error:
        raise
    except (gdb.error, gdb.GdbError, OSError) as error:
        raise Error(str(error)) from None
    except Exception as error:
        raise Error(f"obhead failed: {error!r}") from None


def _help(*words: str) -> str:
    collector = Collector()
    session.current().run(["help", *words], collector)
    return collector.text().rstrip()


class Command(gdb.Command):  # type: ignore[misc]
    def __init__(self, name: str, documentation: str) -> None:
        self.__doc__ = documentation
        self._name = name
        super().__init__(f"obhead {name}".rstrip(), gdb.COMMAND_DATA, prefix=not name)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        with plain_errors():
            line = f"{self._name} {argument}".strip() or "help"
            session.current().run(line, Console(from_tty))


def register() -> None:
    listed = json.loads(_help("--json"))["commands"]
    # GDB lists the subcommands itself.
    introduction = _help().partition(f"\n{listed[0]['topic']}:")[0]
    Command("", introduction.rstrip())
    Command("help", "List the commands by topic, or explain one.\nUsage: obhead help [COMMAND]")
    for command in listed:
        Command(command["name"], _help(command["name"]))
