"""Starts a small application, and shows one of its objects from outside."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import interpreters
from harness.places import OBHEAD
from harness.targets import Process

with (
    tempfile.TemporaryDirectory() as folder,
    Process(interpreters.find("debian"), Path(folder), "shop") as shop,
):
    print(f"fixtures/programs/shop.py is running as process {shop}.")
    for command in ("header", "attrs"):
        arguments = [command, str(shop), "__main__.order"]
        print("\n$", OBHEAD.name, *arguments, flush=True)
        if status := subprocess.call([OBHEAD, *arguments]):
            sys.exit(status)
