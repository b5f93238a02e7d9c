"""`retained --by` and `waste` on a core of 10 million objects, against plain `retained`."""

from bench.frame import Bench, Command
from harness.places import OBHEAD
from harness.targets import Target

OBJECTS = 10_000_000


def compare(bench: Bench, core: Target, shows: dict[str, str]) -> None:
    commands = [
        Command(words, [OBHEAD, words.split()[0], core, *words.split()[1:]], text)
        for words, text in {"retained": "__main__.data", **shows}.items()
    ]
    plain, *others = bench.measure(*commands, runs=3)
    for figure in others:
        bench.at_most(f"{figure.name} against retained", figure.seconds / plain.seconds, 1.5)


def run(bench: Bench) -> None:
    shows = {
        "retained --by type": "__main__.Order",
        "retained --by module": "__main__",
        "retained --by task": "1 thread",
        "waste": "__main__.data[*].number",
    }
    compare(bench, bench.target("core", "3.12", "crowd", "mixed", OBJECTS), shows)
