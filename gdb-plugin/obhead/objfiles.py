"""Lists the files that GDB has loaded for the current inferior, with their addresses."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from pathlib import Path

import gdb

from obhead import library

_ON_TARGET = "target:"
_HEADER_BYTES = 4096

# No Python call gives a file's address. The first section's offset leads back to its start.
_FIRST_SECTION = re.compile(
    r"^From '(.*)', file type .*:\n.* at (0x[0-9a-f]+): .*\n +Start: (0x[0-9a-f]+),", re.MULTILINE
)
_CORE_FILE = re.compile(r"^Local core dump file:\n\s*`(.*)',\s+file type ", re.MULTILINE)


def _execute(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _quoted(path: str) -> str:
    return re.sub(r"""([\s'"\\])""", r"\\\1", path)


def _is_loaded_at(path: str, start: int) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(_HEADER_BYTES) == bytes(
                gdb.selected_inferior().read_memory(start, _HEADER_BYTES)
            )
    except (OSError, gdb.error):
        return False


class Files:
    """Owns the description that the library is given, and the copies of remote files."""

    def __init__(self) -> None:
        inferior = gdb.selected_inferior()
        self._connection = inferior.connection.type
        self._local_pid = inferior.pid if self._connection == "native" else 0
        self._copies: tempfile.TemporaryDirectory[str] | None = None
        core = _CORE_FILE.search(_execute("info target")) if self._connection == "core" else None
        modules = self._modules(inferior.progspace)
        self.is_remote = "remote" in self._connection
        self._description = library.Inferior(
            modules=(library.Module * len(modules))(*modules),
            module_count=len(modules),
            core_path=os.fsencode(core[1]) if core else None,
            local_pid=self._local_pid,
        )

    def describe(self) -> library.Inferior:
        if self.is_remote:
            self._description.maps = None
            with contextlib.suppress(gdb.error):  # Not every stub can transfer files.
                maps = Path(self._copy(f"/proc/{gdb.selected_inferior().pid}/maps"))
                self._description.maps = maps.read_bytes()
                maps.unlink()
        return self._description

    def close(self) -> None:
        if self._copies:
            self._copies.cleanup()

    def _modules(self, progspace: gdb.Progspace) -> list[library.Module]:
        starts: dict[str, int] = {}
        for path, offset, address in _FIRST_SECTION.findall(_execute("maint info target-sections")):
            starts.setdefault(os.path.realpath(path), int(address, 16) - int(offset, 16))
        objfiles = [objfile for objfile in progspace.objfiles() if objfile.is_file]
        debug_files = {file.owner.filename: file.filename for file in objfiles if file.owner}

        modules = []
        for name in (objfile.filename for objfile in objfiles if not objfile.owner):
            start = starts.get(os.path.realpath(name))
            if start is None:
                continue
            is_executable = name == progspace.filename
            wanted = is_executable or "python" in os.path.basename(name)
            path = self._readable(name, start, wanted)
            debug = debug_files.get(name)
            debug_path = os.fsencode(self._readable(debug, None, wanted)) if debug else None
            modules.append(library.Module(os.fsencode(path), debug_path, start, is_executable))
        return sorted(modules, key=lambda module: not module.is_executable)

    def _readable(self, name: str, start: int | None, worth_copying: bool) -> str:
        """Returns a local path for a file that GDB may have read through the target."""
        if not name.startswith(_ON_TARGET):
            return name
        path = name[len(_ON_TARGET) :]
        if self._local_pid:
            return f"/proc/{self._local_pid}/root{path}"
        if worth_copying and not (start is not None and _is_loaded_at(path, start)):
            with contextlib.suppress(gdb.error):  # The library then says which file it lacks.
                return self._copy(path)
        return path

    def _copy(self, path: str) -> str:
        self._copies = self._copies or tempfile.TemporaryDirectory(prefix="obhead-")
        copy = os.path.join(tempfile.mkdtemp(dir=self._copies.name), os.path.basename(path))
        _execute(f"remote get {_quoted(path)} {_quoted(copy)}")
        return copy
