"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
BUILD = ROOT / os.environ.get("OBHEAD_BUILD", "build")
OBHEAD = BUILD / "inspector/cli/obhead"

# Kept between runs and shared between checkouts.
DOWNLOADS = Path(
    os.environ.setdefault(  # Set, because the tests' own processes inherit a private XDG cache.
        "OBHEAD_DOWNLOADS",
        str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "obhead-dev")),
    )
)


class UnavailableError(Exception):
    """This machine lacks something; the message says what, and how to get it."""
