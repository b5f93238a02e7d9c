"""Releases of glibc other than the machine's own, to run a Python on."""

import fcntl
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import conda
from harness.needs import require_downloads
from harness.places import DOWNLOADS, UnavailableError

# Debian's testing suite moves on, so its release is the least that the name stands for.
DEBIAN_SUITES = {"2.41": "trixie", "2.43": "testing"}
RELEASES = ("2.17", "2.28", *DEBIAN_SUITES)
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _output(*command: object, folder: Path | None = None) -> str:
    words = list(map(str, command))
    try:
        return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError as error:
        raise UnavailableError("other releases of glibc are fetched with apt") from error
    except subprocess.CalledProcessError as error:
        raise UnavailableError(f"{words[0]} could not fetch glibc: {error.stderr}") from error


def _unpack(suite: str, root: Path) -> None:
    """With lists of its own, so that the machine's apt stays as it is."""
    with tempfile.TemporaryDirectory(dir=root.parent) as name:
        folder = Path(name)
        mirror = _output("apt-cache", "madison", "libc6").split()[-4]
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror} {suite} main\n")
        apt = [
            "apt-get",
            f"-oDir::Etc::SourceList={folder}/sources.list",
            "-oDir::Etc::SourceParts=-",
            f"-oDir::State::Lists={folder}/lists",
            f"-oDir::Cache={folder}",
            "-oAcquire::Languages=none",
        ]
        _output(*apt, "update", "--error-on=any")
        _output(*apt, "download", f"libc6/{suite}", folder=folder)
        _output("dpkg-deb", "--extract", *folder.glob("*.deb"), folder / "root")
        shutil.move(folder / "root", root)


def _root(release: str) -> Path:
    if release not in DEBIAN_SUITES:
        return conda.environment(f"glibc-{release}")
    require_downloads()
    root = DOWNLOADS / "glibc" / release
    root.parent.mkdir(parents=True, exist_ok=True)
    with (root.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            _unpack(DEBIAN_SUITES[release], root)
    return root


def launcher(release: str) -> list[str]:
    """The words to put before a program, so that it runs on that release."""
    libraries = min(_root(release).rglob("libc.so.6")).parent
    (loader,) = libraries.glob("ld-linux*")
    return [str(loader), "--library-path", str(libraries)]
