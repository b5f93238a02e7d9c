"""Registers `obhead` and the library's commands as GDB commands."""

from __future__ import annotations

import json

import gdb

from obhead import library, session
from obhead.errors import plain_errors, showable
from obhead.output import Collector, Console

# An empty line repeats these commands, as it repeats GDB's own `up` and `down`.
_REPEATED = ("up", "down")


def _help(*words: str) -> str:
    collector = Collector()
    session.current().run(["help", *words], collector)
    return collector.text().rstrip()


class Command(gdb.Command):  # type: ignore[misc]
    def __init__(self, name: str, documentation: str) -> None:
        self.__doc__ = showable(documentation)
        self._name = name
        super().__init__(f"obhead {name}".rstrip(), gdb.COMMAND_DATA, prefix=not name)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if self._name not in _REPEATED:
            self.dont_repeat()
        with plain_errors():
            line = f"{self._name} {argument}".strip() or "help"
            session.current().run(line, Console(from_tty))

    def complete(self, text: str, word: str | None) -> list[str] | int:
        """GDB asks twice: first without a word, to learn only which kind of answer this is."""
        found = library.Completions()
        line = library.encode(f"{self._name} {text}")
        with plain_errors():
            session.current().require("obhead_complete", line, found)
        if found.wants_object and not found.endings:
            return int(gdb.COMPLETE_EXPRESSION)
        return [(word or "") + ending for ending in found.endings.decode().split("\n")[:-1]]


def register() -> None:
    listed = json.loads(_help("--json"))["commands"]
    # GDB lists the subcommands itself.
    introduction = _help().partition(f"\n{listed[0]['topic']}:")[0]
    Command("", introduction.rstrip())
    Command("help", "List the commands by topic, or explain one.\nUsage: obhead help [COMMAND]")
    for command in listed:
        Command(command["name"], _help(command["name"]))
