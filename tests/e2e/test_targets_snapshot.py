"""`snapshot` writes a core that needs nothing else, or nothing at all."""

import os
import resource
import shlex
import shutil
import stat

import pytest

from harness.places import OBHEAD
from harness.runners import gdb, obhead_json, run
from harness.situations import assert_reads_parcel, copy_of, in_namespaces

one = pytest.mark.interpreters("default")


def test_needs_no_other_file(interpreter, shared, tmp_path):
    process = shared("live", interpreter, "situations", "threads")
    assert process.json("snapshot", "-o", tmp_path / "snapshot")["has_layout"]
    (tmp_path / "empty").mkdir()
    bare = {"OBHEAD_DEBUG_DIRS": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    options = ["--sysroot", tmp_path / "empty"]
    assert_reads_parcel(tmp_path / "snapshot", process.answers, *options, environment=bare)
    info = obhead_json("info", tmp_path / "snapshot", *options, environment=bare)
    assert info["layout_source"] == "file"
    assert info["python"] == process.json("info")["python"]
    (tmp_path / "snapshot").unlink()


@pytest.mark.interpreters("2.7", "3.12")
def test_where_another_build_is_installed(interpreter, start, tmp_path):
    copy = copy_of(interpreter, tmp_path / "bin")
    binary = copy.binary
    process = start(copy, "situations")
    process.text("snapshot", "-o", tmp_path / "snapshot")
    binary.unlink()
    shutil.copy("/usr/bin/python3", binary)
    assert_reads_parcel(tmp_path / "snapshot", process.answers)


@one
def test_gdb_opens_it(interpreter, start, tmp_path):
    process = start(interpreter, "situations", "threads")
    assert process.json("snapshot", "-o", tmp_path / "snapshot")["threads"] == 4
    name = f"x/s *(char **)(*(char **)({process.answers['address']} + 8) + 24)"
    commands = ["-ex", "thread apply all bt", "-ex", name]
    output = gdb(
        "-iex", "set auto-load off", *commands, interpreter.executable, tmp_path / "snapshot"
    ).stdout
    assert output.count(" in _PyEval_EvalFrameDefault ") >= 4
    assert all(f"LWP {thread}" in output for thread in os.listdir(f"/proc/{process.pid}/task"))
    assert '"Parcel"' in output
    assert process.resume() == "alive"


@one
def test_is_private_and_sparse(interpreter, start, tmp_path):
    process = start(interpreter, "situations", "untouched_gigabyte")
    resident = process.status()["RssAnon"]
    path = tmp_path / "snapshot"
    path.write_text("an older one, which anybody may read")
    answer = process.json("snapshot", "-o", path, umask=0)
    status = path.stat()
    assert stat.S_IMODE(status.st_mode) == 0o600
    assert answer["file_bytes"] == status.st_size > 2**30
    assert status.st_blocks * 512 < 2**27
    assert os.listdir(tmp_path) == ["snapshot"]
    assert process.status()["RssAnon"] == resident


@one
@pytest.mark.parametrize("spare_kilobytes", [-1000, 1000])
def test_full_disk(interpreter, start, tmp_path, spare_kilobytes):
    """Too small from the start, or only once the process's own state is written."""
    process = start(interpreter, "situations")
    size = int(process.status()["RssAnon"].split()[0]) + spare_kilobytes
    script = shlex.join(["mount", "-t", "tmpfs", f"-osize={size}k", "none", str(tmp_path)])
    then_list = ["sh", "-c", '"$@"; echo $?; ls -A "$0"', tmp_path]
    command = [OBHEAD, "snapshot", process, "-o", tmp_path / "snapshot"]
    result = run([*in_namespaces("--mount", script=script), *then_list, *command])
    assert result.stdout == "2\n"
    assert "No space left" in result.stderr
    assert process.resume() == "alive"


@one
def test_refusals_leave_all_as_it_was(interpreter, start, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    process = start(interpreter, "situations")
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "old").write_text("kept")
    assert "-o" in process.error("snapshot")
    assert "not a regular file" in process.error("snapshot", "-o", tmp_path / "fifo")
    assert "No such file" in process.error("snapshot", "-o", tmp_path / "absent/snapshot")
    limited = process.error("snapshot", "-o", tmp_path / "old", preexec_fn=limit_file_size)
    assert "ulimit -f" in limited
    assert "process id" in process.gcore().error("snapshot", "-o", tmp_path / "old")
    assert sorted(os.listdir(tmp_path)) == ["fifo", "old"]
    assert (tmp_path / "old").read_text() == "kept"
    assert process.resume() == "alive"
