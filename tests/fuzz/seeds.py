"""Each fuzzer's first inputs, made from real interpreters, and the files that it needs."""

import json
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

from harness import interpreters
from harness.cores import segments
from harness.questions import commands
from harness.runners import obhead
from harness.targets import SMALL_RESERVE, Target, make_target

# One for each way of laying out objects, frames and memory.
RELEASES = ("2.7", "3.7", "3.10", "3.12", "3.14t", "3.15", "debian")
PAGE = 4096

PATHS = [
    "__main__.table['label']",
    '__main__.table[4, "fi\\x76\\145"]',
    "__main__.table[(6.5e0)]",
    "__main__.table[b'eight']",
    "__main__.table[0x2][-1]",
    "__main__.table[u'\\u00e9\\N{DASH}', r'\\n', None, True, -1_000]",
    "sys.modules['__main__'].instance.items[0]",
    "__main__.Base.__mro__[1].__name__",
    "@inner:captured.label",
    "@MainThread/1:addresses",
    "@captured",
    "0x10.label",
    "attrs __main__.inst",
    "print --limit=3 '__main__.table[ 2 ]' --co",
    "lookup __main__.hostile ",
]


def make_cores(folder: Path) -> list[Target]:
    (folder / "cores").mkdir()
    cores = []
    for number, name in enumerate(RELEASES):
        (scratch := folder / name).mkdir()
        core = make_target(
            "core", interpreters.find(name), scratch, "menagerie", environment=SMALL_RESERVE
        )
        assert core.path
        core.path = core.path.rename(folder / "cores" / str(number))
        cores.append(core)
    return cores


def commands_on(cores: list[Target], *, whole_heap: bool) -> Iterator[bytes]:
    for number, core in enumerate(cores):
        specimens = core.answers["specimens"]
        objects = [specimens["instance"]] if whole_heap else list(specimens.values())
        lines = [] if whole_heap else [f"=__main__.{name}" for name in specimens]
        for command in commands():
            is_slow = command.topic == "The heap" or command.name == "export"
            if is_slow == whole_heap and "PID" not in command.usage:
                questions = command.questions(objects, NEW=f"cores/{number}", FILE="written")
                lines += [" ".join([command.name, *words]) for words in questions]
        yield from (bytes([number]) + line.encode() for line in lines)


def objects(_: Path, cores: list[Target]) -> Iterator[bytes]:
    return commands_on(cores, whole_heap=False)


def heap(_: Path, cores: list[Target]) -> Iterator[bytes]:
    return commands_on(cores, whole_heap=True)


def path(_: Path, cores: list[Target]) -> Iterator[bytes]:
    for number in range(len(cores)):
        yield from (bytes([number]) + text.encode() for text in PATHS)


def line_table(_: Path, cores: list[Target]) -> Iterator[bytes]:
    code = "json.dumps.__code__"
    table = f"list(bytearray(getattr({code}, 'co_linetable', None) or {code}.co_lnotab))"
    for core in cores:
        yield struct.pack("=ii", 100, 40) + bytes(core.interpreter.evaluate(table))


def layout(folder: Path, cores: list[Target]) -> Iterator[bytes]:
    binary = cores[RELEASES.index("3.12")].interpreter.binary
    saved, cache = folder / "saved.json", folder / "packed"
    for name in "PyObject", "PyASCIIObject", "PyTupleObject", "PyDictKeysObject", "PyCodeObject":
        obhead("layout", binary, name, "--save", saved, environment={"XDG_CACHE_HOME": str(cache)})
        yield json.dumps(json.loads(saved.read_text()), separators=(",", ":")).encode()
    # An entry of the cache is a checksum, two strings and the packed form.
    yield from (entry.read_bytes()[4:].split(b"\0", 2)[2] for entry in cache.rglob("*.layout"))


def core(folder: Path, cores: list[Target]) -> Iterator[bytes]:
    """A core's notes; and a core that is cut down to those and the first pages of three files."""
    for whole in cores[0], cores[-1]:
        assert whole.path
        content = whole.path.read_bytes()
        notes, *loads = segments(content)
        first_pages = [load for load in loads if content.startswith(b"\x7fELF", load.offset)]
        kept = [notes, *first_pages[:2], first_pages[-1]]
        header = bytearray(content[:64])
        struct.pack_into("=H", header, 56, len(kept))
        table, bodies = b"", b""
        for segment in kept:
            size = segment.size if segment is notes else min(segment.size, PAGE)
            entry = bytearray(content[segment.entry : segment.entry + 56])
            struct.pack_into("=Q", entry, 8, 64 + 56 * len(kept) + len(bodies))
            struct.pack_into("=Q", entry, 32, size)
            table += entry
            bodies += content[segment.offset : segment.offset + size]
        yield bytes(header) + table + bodies
        yield bodies[: notes.size]
        copy = folder / "sysroot" / whole.interpreter.executable.resolve().relative_to("/")
        copy.parent.mkdir(parents=True)
        shutil.copy(whole.interpreter.executable, copy)
