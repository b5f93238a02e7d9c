"""The builds of fixtures/references.toml. As a program, makes the built-in layouts from them."""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import conda, interpreters
from harness.places import BUILD, DOWNLOADS, FIXTURES, ROOT, UnavailableError

LISTED = tomllib.loads((FIXTURES / "references.toml").read_text())
LAYOUTS = ROOT / "inspector/layout/builtin/layouts.bin"
GENERATOR = BUILD / "inspector/generate-layout"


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


def _generate(reference: dict[str, str]) -> bytes:
    return subprocess.check_output([GENERATOR, reference["version"], _executable(reference)])


def generate() -> bytes:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return b"".join(pool.map(_generate, LISTED["references"]))


if __name__ == "__main__":
    try:
        layouts = generate()
    except (UnavailableError, subprocess.CalledProcessError) as error:
        sys.exit(f"the layouts were not made: {error}")
    if layouts != LAYOUTS.read_bytes():
        LAYOUTS.write_bytes(layouts)
    print(f"{LAYOUTS.relative_to(ROOT)}: {len(LISTED['references'])} builds, {len(layouts)} bytes")
