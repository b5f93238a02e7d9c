"""Starts a small application, and shows what is wrong with it and one of its objects."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import interpreters
from harness.places import OBHEAD
from harness.targets import Process

with (
    tempfile.TemporaryDirectory() as folder,
    Process(interpreters.find("debian"), Path(folder), "troubled_shop") as shop,
):
    print(f"fixtures/programs/troubled_shop.py is running as process {shop}.")
    # The report exits with 1, for the deadlock.
    for arguments, expected in ([str(shop)], 1), (["attrs", str(shop), "shop.order"], 0):
        print("\n$", OBHEAD.name, *arguments, flush=True)
        if (status := subprocess.call([OBHEAD, *arguments])) != expected:
            sys.exit(status or 1)
