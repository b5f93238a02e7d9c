"""The interpreters of fixtures/interpreters.toml, and what can be made from one."""

import json
import os
import shutil
import subprocess
import tomllib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harness import conda
from harness.needs import require_downloads
from harness.places import DOWNLOADS, FIXTURES, UnavailableError

LISTED: dict[str, dict[str, Any]] = tomllib.loads((FIXTURES / "interpreters.toml").read_text())


@dataclass(frozen=True, eq=False)
class Interpreter:
    name: str
    version: tuple[int, int]
    executable: Path
    free_threaded: bool = False
    debug_build: bool = False
    stripped: bool = False
    environment: dict[str, str] = field(default_factory=dict, repr=False)

    def evaluate(self, expression: str) -> Any:
        """The expression may use sys and sysconfig, and gives something that JSON can hold."""
        code = f"import json, sys, sysconfig; print(json.dumps({expression}))"
        environment = {**os.environ, **self.environment}
        return json.loads(subprocess.check_output([self.executable, "-c", code], env=environment))

    @cached_property
    def binary(self) -> Path:
        """The file that holds the interpreter's code: libpython, or else the executable."""
        for line in self.evaluate(
            "(lambda maps: (list(maps), maps.close()))(open('/proc/self/maps'))[0]"
        ):
            if "/libpython" in line:
                return Path(line[line.index("/") :].rstrip("\n"))
        return self.executable.resolve()

    @cached_property
    def include(self) -> Path:
        return Path(self.evaluate("sysconfig.get_paths()['include']"))

    @cached_property
    def modules(self) -> Path:
        """The folder of the standard extension modules."""
        return Path(self.evaluate("[p for p in sys.path if p.endswith('lib-dynload')][-1]"))

    def build_extension(self, name: str, folder: Path, *flags: str) -> Path:
        """Compiles fixtures/extensions/NAME.c, with DWARF, into a module in the folder."""
        module = folder / f"{name}.so"
        source = FIXTURES / "extensions" / f"{name}.c"
        usual = ["-shared", "-fPIC", "-g", "-Wall", "-Werror", "-isystem", str(self.include)]
        subprocess.run(["cc", *usual, *flags, source, "-o", module], check=True)
        return module

    def stripped_copy(self, folder: Path) -> "Interpreter":
        """The same build and its extension modules, with no symbols, DWARF or way to either."""
        prefix = Path(self.evaluate("sys.prefix"))
        modules = folder / self.modules.relative_to(self.evaluate("sys.exec_prefix"))
        modules.mkdir(parents=True, exist_ok=True)
        executable = self.executable.resolve()
        copies = [shutil.copy(path, folder) for path in {executable, self.binary}]
        copies += [shutil.copy(path, modules) for path in self.modules.glob("*.so")]
        links = ["-R.note.gnu.build-id", "-R.gnu_debuglink", "-R.gnu_debugaltlink"]
        # Not check_call: strip warns of the segment that the build id leaves empty.
        subprocess.run(["strip", *links, *copies], check=True, capture_output=True)
        # The second home is for the modules, which find conda's libraries by a relative path.
        environment = {
            "PYTHONHOME": f"{prefix}:{folder}",
            "LD_LIBRARY_PATH": f"{folder}:{prefix}/lib",
        }
        return replace(
            self, executable=folder / executable.name, stripped=True, environment=environment
        )

    def claim_version(self, version: int) -> None:
        """Rewrites Py_Version in a stripped copy whose first segments lie at their addresses."""
        symbols = subprocess.check_output(["nm", "--dynamic", self.binary], text=True).splitlines()
        (address,) = [int(line.split()[0], 16) for line in symbols if line.endswith(" Py_Version")]
        with self.binary.open("r+b") as file:
            file.seek(address + 2)
            assert self.stripped
            assert file.read(2) == bytes(reversed(self.version))
            file.seek(address)
            file.write(version.to_bytes(4, "little"))


def locate(name: str, entry: dict[str, Any]) -> Path:
    if "conda" in entry:
        return conda.fetch(DOWNLOADS / "pythons" / name, entry["conda"]) / "bin/python"
    if "pyenv" in entry:
        require_downloads()
        root = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
        path = root / "versions" / str(entry["pyenv"]) / "bin/python"
        remedy = f"they need the Python that `pyenv install {entry['pyenv']}` builds"
    else:
        path = Path(entry["system"])
        remedy = f"they need {path}, which Debian 12 has"
    if not path.exists():
        raise UnavailableError(remedy)
    return path


def describe(name: str) -> Interpreter:
    """What the list says of an interpreter, which need not be installed. It cannot be run."""
    entry = LISTED[name]
    major, minor = entry["version"]
    return Interpreter(
        name,
        (major, minor),
        Path(os.devnull),
        free_threaded=entry.get("free_threaded", False),
        debug_build=entry.get("debug_build", False),
    )


def find(name: str) -> Interpreter:
    """Fetches the interpreter if need be."""
    return replace(describe(name), executable=locate(name, LISTED[name]))
