"""Debug files from a server on loopback, and only when DEBUGINFOD_URLS names it."""

import json
import os
import pty
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from harness.places import BUILD, OBHEAD
from harness.runners import obhead_json, run
from harness.situations import assert_reads_parcel

pytestmark = [
    pytest.mark.interpreters("debian"),
    pytest.mark.kinds("live"),
    pytest.mark.needs_dwarf,  # A stripped copy has no build id to ask for.
    pytest.mark.program("situations"),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with self.server.gate:
            self.server.asked.append(self.path)
        file = self.server.files.get(self.path)
        content = file.read_bytes() if file else b""
        self.send_response(200 if file else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        time.sleep(self.server.stall_seconds)
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.files, server.stall_seconds = [], {}, 0
        server.gate = threading.Lock()
        server.environment = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "OBHEAD_DEBUG_DIRS": "",
            "XDG_CACHE_HOME": str(tmp_path),
            "no_proxy": "*",
        }
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def build_id_of(binary):
    found = re.search(r"Build ID: (\w+)", run(["readelf", "-n", binary]).stdout)
    assert found
    return found[1]


@pytest.fixture
def build_id(interpreter):
    return build_id_of(interpreter.binary)


def installed_file(build_id):
    return Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")


def assert_does_without_dwarf(target, environment):
    assert obhead_json("info", target, environment=environment)["layout_source"] == "built-in"


def test_downloads_once(target, server, build_id):
    address = f"/buildid/{build_id}/debuginfo"
    server.files[address] = installed_file(build_id)
    assert obhead_json("info", target, environment=server.environment)["layout_source"] == "dwarf"
    assert_reads_parcel(target, target.answers, environment=server.environment)
    assert server.asked == [address]


def test_asks_only_when_told_to_and_only_for_what_is_not_here(target, server, build_id):
    server.files[f"/buildid/{build_id}/debuginfo"] = installed_file(build_id)
    assert_does_without_dwarf(target, {**server.environment, "DEBUGINFOD_URLS": ""})
    at_hand = {**server.environment, "OBHEAD_DEBUG_DIRS": "/usr/lib/debug"}
    assert obhead_json("info", target, environment=at_hand)["layout_source"] == "dwarf"
    assert server.asked == []


@pytest.mark.parametrize("sent", [None, "/usr/bin/python3-dbg", __file__])
def test_believes_no_other_file(target, server, build_id, sent):
    address = f"/buildid/{build_id}/debuginfo"
    server.files[address] = sent and Path(sent)
    assert_does_without_dwarf(target, server.environment)
    assert server.asked == [address]


def test_a_slow_download_shows_progress_on_a_terminal(target, server, build_id):
    server.files[f"/buildid/{build_id}/debuginfo"] = installed_file(build_id)
    server.stall_seconds = 1.5
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as terminal, os.fdopen(theirs, "wb") as stderr:
        environment = {**os.environ, **server.environment, "TERM": "xterm"}
        command = ["setsid", "--wait", "--ctty", OBHEAD, "info", str(target), "--json"]
        answer = subprocess.check_output(command, stdin=stderr, stderr=stderr, env=environment)
        os.set_blocking(ours, False)
        assert b"downloading debug info" in terminal.read(4096)
    assert json.loads(answer)["layout_source"] == "dwarf"


def test_a_cancelled_download_is_tried_again(target, server, tmp_path):
    def call(line):
        print(line, file=child.stdin, flush=True)
        return next(line for line in child.stdout if line.startswith("=")).strip("=\n")

    maps = Path(f"/proc/{target}/maps").read_text()
    modules = {build_id_of(path): Path(path) for path in re.findall(r"\S+/lib-dynload/.+", maps)}
    server.files = {f"/buildid/{name}/debuginfo": path for name, path in modules.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = {**os.environ, **server.environment}
    with subprocess.Popen([BUILD / "tests/call-api"], env=environment, **pipes) as child:
        assert call(f"process {target}") == ""
        with server.gate:
            assert call("run-impatiently info --fields") == "interrupted"
        for path in tmp_path.rglob("debuginfo"):
            path.unlink()  # libdebuginfod 0.188 itself notes it as absent, for ten minutes.
        assert call("run info --fields") == ""
    fetched = {path.parent.name for path in tmp_path.rglob("debuginfo") if path.stat().st_size}
    assert modules and fetched == set(modules)
