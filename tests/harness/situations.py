"""What the tests of unusual targets share. Their program is fixtures/programs/situations.py."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.interpreters import Interpreter
from harness.places import UnavailableError
from harness.runners import obhead_json


def assert_reads_parcel(name: object, answers: Any, *options: object, **settings: Any) -> None:
    """This needs the heap, the interpreter's data, and the constants that name its types."""
    answer = obhead_json("attrs", name, "__main__.parcel", *options, **settings)
    assert answer["object"]["address"] == answers["address"]
    values = {row["name"]: row["value"] for row in answer["attributes"]}
    assert (values["weight"]["type"], values["weight"]["repr"]) == ("float", "2.5")
    assert values["stops"]["repr"] == answers["stops"]


def copy_of(interpreter: Interpreter, folder: Path) -> Interpreter:
    """The same executable and libpython, as files that the test may move or change."""
    folder.mkdir(parents=True)
    executable = interpreter.executable.resolve()
    for original in {executable, interpreter.binary}:
        shutil.copy(original, folder)
    environment = {"PYTHONHOME": interpreter.evaluate("sys.prefix"), "LD_LIBRARY_PATH": str(folder)}
    copy = replace(interpreter, executable=folder / executable.name, environment=environment)
    assert copy.binary.parent == folder
    return copy


def in_namespaces(*kinds: str, script: str) -> list[str]:
    """What to put before a command, to run a shell script and then it in new namespaces."""
    unshare = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
        raise UnavailableError("they need root, or the right to make namespaces")
    return [*unshare, "sh", "-ec", f'{script}; exec "$@"', "sh"]


def without_capabilities(*names: str) -> list[str]:
    """What to put before a command, so that root too runs it without these."""
    dropped = ",".join(f"-{name}" for name in names)
    return ["setpriv", f"--bounding-set={dropped}"] if os.geteuid() == 0 else []
