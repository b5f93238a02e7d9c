"""Environments from conda-forge. As a program, prints the folder of a named one."""

import fcntl
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from harness.needs import require_downloads
from harness.places import DOWNLOADS, FIXTURES, UnavailableError


def _holds(prefix: Path, packages: str) -> bool:
    """micromamba logs its command line once it has finished."""
    history = prefix / "conda-meta/history"
    return history.exists() and f" {packages}\n" in history.read_text()


def fetch(prefix: Path, packages: str) -> Path:
    require_downloads()
    if _holds(prefix, packages):
        return prefix
    if not shutil.which("micromamba"):
        raise UnavailableError("they need packages from conda-forge; put micromamba on PATH")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (DOWNLOADS / "conda.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _holds(prefix, packages):
            print(f"fetching {packages} into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            command = f"-q -y --override-channels -c conda-forge {packages}".split()
            done = subprocess.run(
                ["micromamba", "create", "-p", str(prefix), *command],
                env={**os.environ, "XDG_CACHE_HOME": str(DOWNLOADS.parent)},
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode:
                raise UnavailableError(f"micromamba could not fetch {packages}: {done.stderr}")
    return prefix


def environment(name: str) -> Path:
    """The folder of one that fixtures/environments.toml lists."""
    listed = tomllib.loads((FIXTURES / "environments.toml").read_text())
    return fetch(DOWNLOADS / "environments" / name, listed[name])


if __name__ == "__main__":
    try:
        print(environment(sys.argv[1]))
    except UnavailableError as error:
        sys.exit(f"the checks that use {sys.argv[1]} cannot run: {error}")
