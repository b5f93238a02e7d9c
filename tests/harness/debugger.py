"""A real GDB with the plugin loaded, driven one command at a time."""

import json
import os
import re
import select
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import conda
from harness.interpreters import Interpreter
from harness.needs import require_programs
from harness.places import BUILD
from harness.runners import SANITIZER_REPORT, TIMEOUT_SECONDS, Environment, sanitizer_environment
from harness.targets import PROGRAMS, Target, program_environment

LOADER = BUILD / "gdb-plugin/obhead-gdb.py"
RELEASES = ("system", "newest")
CPYTHON_SCRIPT = "/usr/share/gdb/auto-load/usr/bin/python3.11-gdb.py"

_PROMPT = r"\(gdb\) "
_END = "<end of output>"
_SCRIPT_FAULT = re.compile(r"Traceback \(most|Python Exception|Error occurred in Python|ignored on")


def gdb_program(release: str) -> str:
    return "gdb" if release == "system" else str(conda.environment("gdb") / "bin/gdb")


class Conversation(ExitStack):
    """A GDB on pipes. All that it prints is checked for faults of the plugin."""

    def __init__(
        self, release: str, folder: Path, *arguments: str, environment: Environment | None = None
    ) -> None:
        super().__init__()
        self.release, self.folder = release, folder
        settings = ["unset environment LD_PRELOAD", "set confirm off", "set breakpoint pending on"]
        settings += ["set debug-file-directory /usr/lib/debug", f"source {LOADER}"]
        words = [gdb_program(release), "-q", "-nx", *(f"-iex={each}" for each in settings)]
        self.child = subprocess.Popen(
            self.command([*words, *arguments]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={**os.environ, **sanitizer_environment(), **(environment or {})},
        )
        self.enter_context(self.child)
        self.callback(self.child.kill)
        self._unread = b""

    def command(self, words: list[str]) -> list[str]:
        return words

    def send(self, text: str) -> None:
        assert self.child.stdin
        self.child.stdin.write(text.encode())
        self.child.stdin.flush()

    def read_until(self, pattern: str) -> str:
        """Gives what came up to the end of the match."""
        assert self.child.stdout
        while not (found := re.search(pattern.encode(), self._unread, re.DOTALL)):
            ready = select.select([self.child.stdout], [], [], TIMEOUT_SECONDS)[0]
            more = os.read(self.child.stdout.fileno(), 1 << 20) if ready else b""
            assert more, f"GDB ended or hung after {self._unread[-4000:].decode(errors='replace')}"
            self._unread += more
        text, self._unread = self._unread[: found.end()].decode(), self._unread[found.end() :]
        assert not _SCRIPT_FAULT.search(text) and not SANITIZER_REPORT.search(text), text
        return text

    def prepare(self, interpreter: Interpreter) -> dict[str, str]:
        """Builds the extension, and gives the environment that a fixture program needs."""
        interpreter.build_extension("landmarks", self.folder)
        return program_environment(interpreter, self.folder)


class Terminal(Conversation):
    """A GDB that believes a person is there, and who types nothing ahead of its prompt."""

    def __init__(self, release: str, folder: Path, *arguments: str) -> None:
        super().__init__(release, folder, *arguments)
        self.read_until(_PROMPT)

    def __call__(self, line: str, until: str = _PROMPT) -> str:
        self.send(f"{line}\n")
        return self.read_until("\n") + self.read_until(until)

    def command(self, words: list[str]) -> list[str]:
        line = f"stty rows 1000 cols 80; TERM=xterm exec {shlex.join(words)}"
        return ["script", "--quiet", "--command", line, os.devnull]


class Debugger(Conversation):
    """GDB's command line: debugger("print 1") gives the command's output and errors."""

    def __init__(self, release: str, folder: Path, **options: Any) -> None:
        super().__init__(release, folder, "-iex=set prompt", "-iex=set width 0", **options)
        self()

    def __call__(self, *commands: str) -> str:
        self.send("".join(f"{command}\n" for command in commands))
        return self.finish()

    def finish(self) -> str:
        self.send(f"echo {_END}\n")
        return self.read_until(_END).removesuffix(_END).rstrip("\n")

    def json(self, command: str) -> Any:
        output = self(f"obhead {command} --json")
        assert output.startswith("{"), output
        return json.loads(output)

    def value(self, expression: str) -> str:
        """What `print` shows, without the history number."""
        return re.sub(r"^\$\d+ = ", "", self(f"print {expression}"))

    def run(self, interpreter: Interpreter, program: str = "debuggee") -> str:
        """Runs a fixture program to its first landmarks.mark()."""
        self(*(f"set environment {key}={text}" for key, text in self.prepare(interpreter).items()))
        self(f"file {interpreter.executable}", "break landmarks.c:mark")
        output = self(f"run {PROGRAMS / program}.py marks < /dev/null")
        assert "Breakpoint" in output, output
        return output

    def open(self, target: Target) -> str:
        """Attaches to a process, or reads a core."""
        if target.path:
            return self(f"file {target.interpreter.executable}", f"core-file {target.path}")
        return self(f"attach {target.pid}")

    def serve(self, interpreter: Interpreter) -> str:
        """As run(), through a gdbserver on a pipe, which gives GDB its files as "target:"."""
        settings = " ".join(f"{key}={text}" for key, text in self.prepare(interpreter).items())
        server = f"{gdb_program(self.release)}server"
        require_programs(server)
        program = f"{interpreter.executable} {PROGRAMS}/debuggee.py marks"
        # Left without its GDB, a gdbserver would spin for ever.
        bound = "exec setpriv --pdeathsig KILL env -u LD_PRELOAD"
        self(f"target remote | {bound} {settings} {server} --once - {program}")
        output = self("break landmarks.c:mark", "continue")
        assert "Breakpoint 1, " in output, output
        return output
