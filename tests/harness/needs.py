"""What only some tests need. Each check raises UnavailableError, which gives the remedy."""

import os
import shutil

from harness.places import UnavailableError

# Set by pytest's --quick. Such a run ignores earlier downloads too, so it is the same everywhere.
is_quick_run = False


def require_downloads() -> None:
    if is_quick_run:
        raise UnavailableError("they need downloads, which `./dev test --all` makes")


def require_programs(*names: str) -> None:
    for name in names:
        if not shutil.which(name):
            raise UnavailableError(f"they need {name}, which `./dev test --all` installs")


def require_root() -> None:
    if os.geteuid():
        raise UnavailableError("they need root")
