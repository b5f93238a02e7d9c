"""Overwrites words of a core where a reader will meet them, with values that mislead."""

import mmap
import random
import struct
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from harness.cores import PT_LOAD, segments
from harness.targets import Target

WORD = struct.Struct("=Q")
PAGE = 4096
WRITABLE = 2
POOL_SIZES = (1 << 12, 1 << 14)
MIMALLOC_SEGMENT_SIZE = 1 << 25


class Vandal:
    """It knows no layout, and finds its way by what looks like a pointer. It changes the file."""

    def __init__(self, core: Target, chance: random.Random) -> None:
        assert core.path
        with core.path.open("r+b") as file:
            self.content = mmap.mmap(file.fileno(), 0)
        self.answers, self.chance = core.answers, chance
        self.segments = [
            segment
            for segment in segments(self.content)
            if segment.kind == PT_LOAD and segment.flags & WRITABLE and segment.size
        ]

    def offset(self, address: int) -> int:
        """0 if the core lacks the word."""
        segment = self.segments[bisect(self.segments, address, key=lambda one: one.address) - 1]
        skipped = address - segment.address
        return segment.offset + skipped if 0 <= skipped <= segment.size - WORD.size else 0

    def word(self, address: int) -> int:
        offset = self.offset(address)
        return int(WORD.unpack_from(self.content, offset)[0]) if offset else 0

    @cached_property
    def pointers_to_pages(self) -> list[tuple[int, int]]:
        """Place and value of the words that are aligned as arenas and threads are."""
        found = []
        for segment in self.segments:
            for skipped in range(0, segment.size, PAGE):
                page = self.content[segment.offset + skipped : segment.offset + skipped + PAGE]
                if page != bytes(PAGE):
                    found += [
                        (segment.address + skipped + index * WORD.size, value)
                        for index, value in enumerate(memoryview(page).cast("Q"))
                        if value and (not value % PAGE or value == self.answers["thread"])
                    ]
        return [(place, value) for place, value in found if self.offset(value)]

    def near(self, address: int, before: int, after: int) -> int:
        return address + WORD.size * self.chance.randrange(-before, after)

    def walk(self, address: int, most_steps: int, width: int) -> int:
        for _ in range(self.chance.randrange(most_steps + 1)):
            words = (self.word(address + WORD.size * index) for index in range(-3, width))
            onward = [word & -WORD.size for word in words if self.offset(word)]
            address = self.chance.choice(onward or [address])
        return self.near(address, 4, width)

    def in_header(self, specimen: int) -> int:
        return self.near(specimen, 4, 8)

    def in_contents(self, specimen: int) -> int:
        """Such as its dict, the keys of that, or an item."""
        return self.walk(specimen, 3, 10)

    def in_type(self, specimen: int) -> int:
        # A free-threaded header starts with a thread's id and the counts.
        places = [self.word(specimen + 8), self.word(specimen + 24)]
        return self.walk(next(filter(self.offset, places), specimen), 2, 56)

    def in_frames(self, _: int) -> int:
        return self.walk(self.answers["frame"], 4, 16)

    def in_threads(self, _: int) -> int:
        """A thread's state has its id, and leads to the interpreter's."""
        ids = [place for place, value in self.pointers_to_pages if value == self.answers["thread"]]
        return self.walk(self.near(self.chance.choice(ids), 22, 1), 2, 24)

    def in_allocator(self, specimen: int) -> int:
        pool = specimen & -self.chance.choice(POOL_SIZES)
        table, _ = self.chance.choice(self.pointers_to_pages)
        places = [self.near(pool, 0, 6), self.near(table, 2, 6)]
        places += [self.near(specimen & -MIMALLOC_SEGMENT_SIZE, 0, 300)]
        return self.chance.choice([place for place in places if self.offset(place)] or [pool])

    def telling_value(self, address: int) -> int:
        old, power = self.word(address), 1 << self.chance.randrange(64)
        other_object = int(self.chance.choice(list(self.answers["specimens"].values())), 16)
        sizes = [0, 1, -1, power, power - 1, 2**31 - 1, 2**63 - 1, 2**63, 2**39]
        slips = [old + 1, old - 1, old + 8, old ^ power, self.chance.getrandbits(64)]
        pointers = [address, self.near(address, 8, 1), self.word(self.near(address, 4, 5))]
        values = self.chance.choice([sizes, slips, [*pointers, other_object]])
        return self.chance.choice(values) % 2**64

    @contextmanager
    def damage(self, specimen: int, count: int) -> Iterator[list[str]]:
        """For the time of the block, which is told what was done."""
        aims: list[Callable[[int], int]] = [self.in_header, self.in_contents, self.in_contents]
        aims += [self.in_type, self.in_frames, self.in_threads, self.in_allocator]
        story, undo = [], []
        for aim in self.chance.choices(aims, k=count):
            address = aim(specimen)
            if offset := self.offset(address):
                value = self.telling_value(address)
                story.append(f"{aim.__name__}: {address:#x} = {value:#x}")
                undo.append((offset, self.word(address)))
                WORD.pack_into(self.content, offset, value)
        yield story
        for offset, value in reversed(undo):
            WORD.pack_into(self.content, offset, value)
