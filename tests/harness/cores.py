"""Just enough of a 64-bit ELF core to find an address in the file."""

import struct
from pathlib import Path

PT_LOAD = 1
FILE_HEADER = struct.Struct("=32xQ16xH")  # e_phoff, e_phnum
SEGMENT = struct.Struct("=I4xQQ8xQ16x")  # p_type, p_offset, p_vaddr, p_filesz


def offset_in_core(core: Path, address: int) -> int:
    with core.open("rb") as file:
        table, count = FILE_HEADER.unpack(file.read(FILE_HEADER.size))
        file.seek(table)
        for kind, offset, start, size in SEGMENT.iter_unpack(file.read(count * SEGMENT.size)):
            if kind == PT_LOAD and start <= address < start + size:
                return int(offset + address - start)
    raise LookupError(f"{core} does not hold {address:#x}")
