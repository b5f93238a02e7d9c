"""Just enough of a 64-bit ELF core to find an address in the file."""

import mmap
import struct
from pathlib import Path
from typing import NamedTuple

PT_LOAD = 1
FILE_HEADER = struct.Struct("=32xQ16xH")  # e_phoff, e_phnum
SEGMENT = struct.Struct("=IIQQ8xQ16x")


class Segment(NamedTuple):
    entry: int  # where its program header lies in the file
    kind: int
    flags: int
    offset: int
    address: int
    size: int  # in the file


def segments(content: bytes | mmap.mmap) -> list[Segment]:
    table, count = FILE_HEADER.unpack_from(content)
    entries = range(table, table + count * SEGMENT.size, SEGMENT.size)
    return [Segment(entry, *SEGMENT.unpack_from(content, entry)) for entry in entries]


def offset_in_core(core: Path, address: int) -> int:
    with core.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        for segment in segments(content):
            if segment.kind == PT_LOAD and 0 <= address - segment.address < segment.size:
                return segment.offset + address - segment.address
    raise LookupError(f"{core} does not hold {address:#x}")
