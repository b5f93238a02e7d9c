"""The builds of fixtures/references.toml. As a program, makes the built-in layouts from them."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import conda, interpreters
from harness.places import DOWNLOADS, FIXTURES, OBHEAD, ROOT, UnavailableError

LISTED = tomllib.loads((FIXTURES / "references.toml").read_text())
LAYOUTS = ROOT / "inspector/layout/builtin/layouts.tsv"
HEADING = "# Written by `./dev layouts`. The format is described in docs/layouts.md."
ELF_MACHINES = {"linux-64": 62, "linux-aarch64": 183}
FLAVOURS = {"": 0, "t": 1, "d": 2}  # enum flavour in inspector/layout/release.h
OPTIONAL_NUMBERS = ("element_size", "bit_shift", "bit_width")

Json = dict[str, Any]


def _executable(reference: dict[str, str]) -> Path:
    version = reference["version"]
    if "build" in reference:
        platform, build = reference.get("platform", "linux-64"), reference["build"]
        folder = DOWNLOADS / "references" / f"{platform}-{version}-{build}"
        packages = f"--no-deps --platform {platform} python={version}={build}"
        return conda.fetch(folder, packages) / "bin/python"
    path = interpreters.locate(version, reference)
    found = subprocess.check_output([path, "-V"], stderr=subprocess.STDOUT, text=True).split()[1]
    if found != version:
        raise UnavailableError(f"{path} is {found}, not {version}")
    return path


def _saved_layout(reference: dict[str, str]) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "layout.json")
        command = [str(OBHEAD), "layout", str(_executable(reference)), "--save", str(path)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        layout: Json = json.loads(path.read_bytes())
    if not layout["interpreter"]:
        raise UnavailableError(f"the reference for {reference['version']} is not an interpreter")
    return layout


def _line(*columns: object) -> str:
    return "\t".join(map(str, columns)).rstrip("\t")


class _Build:
    """One reference build, with its structs flattened into lines that refer to others by key."""

    def __init__(self, reference: dict[str, str], layout: Json) -> None:
        version, platform = reference["version"], reference.get("platform", "linux-64")
        # Conda's build strings and Debian's programs end with the ABI flag, as in cp313t.
        last = reference.get("build", reference.get("system", "0"))[-1]
        flag = last if last in FLAVOURS else ""
        self.label = version + flag + platform.removeprefix("linux").removeprefix("-64")
        hexversion = "0x" + bytes([*map(int, version.split(".")), 0xF0]).hex()
        self.line = _line("build", self.label, hexversion, ELF_MACHINES[platform], FLAVOURS[flag])
        self.names = {*layout["structs"], *layout["absent"]}
        self.structs: dict[str, tuple[str, ...]] = {}  # the lines of each, by key
        self._shared = layout["structs"]
        self.entries = [
            (name, _line(part, self._add(struct, name)))
            for part, group in (("interpreter", "structs"), ("modules", "module_structs"))
            for name, struct in layout[group].items()
        ]

    def _add(self, struct: Json | str, place: str) -> str:
        """Returns the struct's key: its name, or its place if the name is empty or taken."""
        found: Json = self._shared[struct] if isinstance(struct, str) else struct
        stem = found["name"] or place
        members = []
        for index, field in enumerate(found["fields"]):
            anonymous = sum(not each["name"] for each in found["fields"][:index])
            inner = f"{stem}.{field['name'] or anonymous}"
            nested = self._add(field["type_layout"], inner) if "type_layout" in field else ""
            columns = [field[each] for each in ("offset", "size", "name", "type", "holds")]
            numbers = [field.get(each, "") for each in OPTIONAL_NUMBERS]
            members.append(_line("", *columns, nested, *numbers))
        kind = "union" if found.get("union") else "struct"
        key = stem
        while True:
            lines = (_line(kind, key, found["name"], found["size"]), *members)
            if self.structs.setdefault(key, lines) == lines:
                return key
            key = place if key == stem != place else key + "'"


def _format(builds: list[_Build]) -> str:
    """Each entry and each struct appears once, with the list of the builds that have it."""
    entries: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    structs: dict[str, dict[tuple[str, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
    for build in builds:
        for name, line in build.entries:
            entries[name][line].append(build.label)
        for key, struct in build.structs.items():
            structs[key][struct].append(build.label)
    lines = [HEADING, *(build.line for build in builds), ""]
    for name in sorted({name for build in builds for name in build.names}):
        lines.append(_line("name", name))
        lines += [_line(line, " ".join(labels)) for line, labels in entries[name].items()]
    for key in sorted(structs):
        for (head, *members), labels in structs[key].items():
            lines += ["", _line(head, " ".join(labels)), *members]
    return "\n".join(lines) + "\n"


def generate() -> str:
    listed = LISTED["references"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return _format(list(map(_Build, listed, pool.map(_saved_layout, listed))))


if __name__ == "__main__":
    try:
        layouts = generate()
    except (UnavailableError, subprocess.CalledProcessError) as error:
        sys.exit(f"the layouts were not made: {error}")
    if layouts != LAYOUTS.read_text():
        LAYOUTS.write_text(layouts)
    print(f"{LAYOUTS.relative_to(ROOT)}: {len(LISTED['references'])} builds, {len(layouts)} bytes")
