"""Ways to run every command on the menagerie, made from the program's own help."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from harness.runners import obhead_json

TARGETS = ("TARGET", "[TARGET...]", "OLD", "PID")
DRAWING = ("--dot", "--values")  # where there is --dot, these give a graph in place of the answer

# What may stand for each word of a usage line, or for an option's value.
FILLERS = {
    "NAME": ["label", "computed"],
    "TYPE": ["Base"],
    "OBJECT.NAME": ["__main__.instance.label", "__main__.materialized.label"],
    "STRUCT": ["PyTupleObject"],
    "THREAD": ["MainThread"],
    "TASK": ["Task-1"],
    "ATTR=LITERAL": ["label='base'"],
    "LEVEL": ["1"],
    "COUNT": ["1"],
    "FIRST": ["1"],
    "LAST": ["9"],
    "N": ["1"],
    "TIME": ["1ms"],
    "SQL": [
        "SELECT type, size, retained, via, path(target), repr(target), value(target), len(target)"
        " FROM refs JOIN objects ON address = target WHERE source IN"
        " (object('__main__.instance'), object('__main__.hostile'))",
        "SELECT value(attr(address, 'label')), count(*) FROM objects WHERE type LIKE '__main__.%'"
        " GROUP BY 1; SELECT owner(source), via FROM refs WHERE target = object('__main__.table')",
    ],
    "F": ["heapsnapshot", "folded"],
    "KIND": ["type", "module", "task", "site"],
}


@dataclass(frozen=True)
class Command:
    name: str
    topic: str
    usage: tuple[str, ...]  # what follows the name
    options: tuple[tuple[str, str | None], ...]  # its own: the name, and the value if it takes one

    @property
    def reads_cores(self) -> bool:
        return self.usage[:1] in (("TARGET",), ("OLD",))

    @property
    def optional_values(self) -> dict[str, str]:
        """The options that take a value, but for those in the usage line."""
        return {
            f"--{name}": value
            for name, value in self.options
            if value and {f"--{name}", value}.isdisjoint(self.usage)
        }

    def questions(self, objects: Iterable[str], **places: object) -> Iterator[list[str]]:
        """The words after its target: plain, with each option, and with all of its flags.

        `places` gives NEW, a second target, and FILE, one to write.
        """
        fillers = {**FILLERS, "OBJECT": list(objects), "CORE": [str(places["NEW"])]}
        fillers |= {word: [str(place)] for word, place in places.items()}

        def choices(word: str) -> list[list[str]]:
            bare = word.strip("[].")
            assert bare in fillers or not bare.isupper(), f"{self.name}: add {bare} to FILLERS"
            given = [[filler] for filler in fillers.get(bare, bare.split("|"))]
            return [[], *given] if word.startswith("[") else given

        flags = [f"--{name}" for name, value in self.options if not value]
        extras = [[], *([flag] for flag in flags), *([flags] if flags[1:] else [])]
        if "--dot" in flags:
            extras.append([flag for flag in flags if flag not in DRAWING])
        for option, value in self.optional_values.items():
            extras += [[option, *given] for given in choices(value)]
        usage = [choices(word) for word in self.usage if word not in TARGETS]
        for parts in product(*usage, extras):
            yield [word for part in parts for word in part]

    def fullest_question(self, about: str, **places: object) -> list[str]:
        """The one with most flags, but for those that rule out others or need a value."""
        valued = self.optional_values
        needy = ["--raw", *(["--subclasses"] if "--type" in valued else [])]
        needy += DRAWING if ("dot", None) in self.options else ()
        needy += ["--values"] if "--html" in valued else []
        questions = self.questions([about], **places)
        return max((words for words in questions if {*valued, *needy}.isdisjoint(words)), key=len)


@cache
def commands() -> list[Command]:
    """All but those that read a binary and no target."""

    def options(answer: Any) -> list[tuple[str, str | None]]:
        return [(option["name"], option["value"]) for option in answer["options"]]

    overview = obhead_json("help")
    found = []
    for listed in overview["commands"]:
        answer = obhead_json("help", listed["name"])
        own = tuple(option for option in options(answer) if option not in options(overview))
        usage = tuple(answer["usage"].split()[2:])
        found.append(Command(listed["name"], listed["topic"], usage, own))
    return [command for command in found if "BINARY" not in command.usage]
