"""Debug files from a server on loopback, and only when DEBUGINFOD_URLS names it."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from harness.runners import obhead, obhead_json, run
from harness.situations import assert_reads_parcel

pytestmark = [
    pytest.mark.interpreters("debian"),
    pytest.mark.kinds("live"),
    pytest.mark.program("situations"),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        file = self.server.files.get(self.path)
        content = file.read_bytes() if file else b""
        self.send_response(200 if file else 404)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.files = [], {}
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


@pytest.fixture
def build_id(interpreter):
    found = re.search(r"Build ID: (\w+)", run(["readelf", "-n", interpreter.binary]).stdout)
    if not found:
        pytest.skip("this copy has no build id to ask for")
    return found[1]


def installed_file(build_id):
    return Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")


def assert_does_without_dwarf(target, environment):
    result = obhead("info", target, "--json", status=(0, 2), environment=environment)
    assert not re.search(r'"layout_source": ?"dwarf"', result.stdout)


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
