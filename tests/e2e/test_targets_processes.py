"""Processes as they really are: contained, upgraded under their feet, embedded, stuck, guarded."""

import ctypes
import os
import select
import shlex
import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness.checks import wait_until
from harness.needs import require_root
from harness.pauses import is_traced
from harness.places import FIXTURES, OBHEAD, UnavailableError
from harness.runners import obhead, obhead_error, run
from harness.situations import assert_reads_parcel, copy_of, in_namespaces, without_capabilities
from harness.targets import PROGRAMS

PTRACE_SEIZE = 0x4206

# 2.7 is in a libpython, and 3.12 in its executable.
both_forms = pytest.mark.interpreters("2.7", "3.12")
one = pytest.mark.interpreters("default")


@both_forms
def test_in_other_mount_and_pid_namespaces(interpreter, start, tmp_path):
    inside = copy_of(interpreter, tmp_path / "usr")
    names = {inside.executable.name, inside.binary.name}
    (tmp_path / "usr").rename(tmp_path / "image")
    (tmp_path / "usr").mkdir()
    for name in names:
        shutil.copy("/bin/sh", tmp_path / "usr" / name)
    script = shlex.join(["mount", "--bind", f"{tmp_path}/image", f"{tmp_path}/usr"])
    launcher = in_namespaces("--mount", "--pid", "--kill-child", script=script)
    process = start(inside, "situations", "threads", "unwatched", launcher=launcher)
    (pid,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    assert_reads_parcel(pid, process.answers)
    # Without these, /proc/PID/map_files is closed and /proc/PID/root must do.
    limited = without_capabilities("sys_admin", "checkpoint_restore")
    assert run([*limited, OBHEAD, "print", pid, "__main__.parcel.weight"]).stdout == "2.5\n"


@both_forms
@pytest.mark.parametrize("replaced", [False, True])
def test_binary_that_is_gone(interpreter, start, tmp_path, replaced):
    copy = copy_of(interpreter, tmp_path / "bin")
    files = {copy.executable, copy.binary}
    process = start(copy, "situations")
    for file in files:
        file.unlink()
        if replaced:
            shutil.copy("/usr/bin/python3", file)
    assert_reads_parcel(process, process.answers)

    limited = without_capabilities("sys_admin", "checkpoint_restore")
    options = [] if interpreter.stripped else ["--debug-file", interpreter.binary]
    command = [*limited, OBHEAD, "print", process, "__main__.parcel.stops", *options]
    assert run(command).stdout.strip() == process.answers["stops"]


@one
def test_in_a_venv_and_started_by_a_shebang(interpreter, start, tmp_path):
    venv = tmp_path / "venv"
    run(
        [interpreter.executable, "-m", "venv", "--without-pip", venv],
        environment=interpreter.environment,
    )
    script = tmp_path / "serve"
    script.write_text(f"#!{venv}/bin/python\n{(PROGRAMS / 'situations.py').read_text()}")
    script.chmod(0o755)
    # `env` stands where the interpreter would, so that the kernel reads the #! line.
    process = start(replace(interpreter, executable=Path("/usr/bin/env")), script)
    assert process.status()["Name"] == "serve"
    assert_reads_parcel(process, process.answers)
    assert_reads_parcel(process.core(), process.answers)


@pytest.mark.interpreters("debian-debug")
@pytest.mark.parametrize("linking", ["shared", "static"])
def test_embedded_in_a_host(interpreter, start, tmp_path, linking):
    folder, name, others = interpreter.evaluate(
        "sysconfig.get_config_vars('LIBPL', 'LIBRARY', 'MODLIBS')"
    )
    static = [f"{folder}/{name}", "-no-pie", "-rdynamic", *others.split(), "-lm"]
    libraries = static if linking == "static" else [f"{folder}/{name.removesuffix('.a')}.so"]
    host = tmp_path / "server"
    run(["cc", "-isystem", interpreter.include, FIXTURES / "hosts/embed.c", *libraries, "-o", host])
    process = start(replace(interpreter, executable=host), "situations")
    assert_reads_parcel(process, process.answers)
    assert_reads_parcel(process.core(), process.answers)


@one
def test_stopped_process_stays_stopped(interpreter, start):
    process = start(interpreter, "situations", "threads")
    process.child.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    assert_reads_parcel(process, process.answers)
    wait_until(lambda: process.status()["State"] == "T (stopped)")
    process.child.send_signal(signal.SIGCONT)
    assert process.resume() == "alive"


@one
def test_deadlocked_with_the_gil_held(interpreter, start):
    process = start(interpreter, "situations", "threads", "deadlock")
    wait_until(lambda: "futex" in Path(f"/proc/{process.pid}/wchan").read_text())
    assert_reads_parcel(process, process.answers)


@one
def test_named_by_one_of_its_threads(interpreter, start):
    process = start(interpreter, "situations", "threads")
    thread = min(set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)})
    assert_reads_parcel(thread, process.answers)


@one
def test_killed_while_it_is_read(interpreter, start):
    def kill_in_a_read(process):
        command = [OBHEAD, "print", str(process), "__main__.held", "--full"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as reader:
            while not is_traced(process.pid):
                if select.select([reader.stdout], [], [], 0.001)[0]:
                    break
            process.child.kill()
            output = reader.communicate(timeout=60)[0].decode()
        assert process.child.wait(timeout=20) == -signal.SIGKILL
        return reader.returncode, output

    # On a busy machine the kill can come too late, and then the answer is whole.
    for _ in range(10):
        status, output = kill_in_a_read(start(interpreter, "heartbeat", "rows", 100000))
        if status:
            break
        assert output.count("(") == 100000
    assert status in (2, 3)
    assert "exited" in output


@one
def test_another_tracer_is_named(interpreter, start):
    """It matters only where a thread must be stopped."""
    process = start(interpreter, "signals_for_a_writer")
    assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, process.pid, None, None) == 0
    tracer = process.status()["TracerPid"]
    assert f"already traced by process {tracer} (" in process.error("stack")


def test_another_user_is_named():
    require_root()
    command = ["setpriv", "--reuid=65534", "sh", "-c", "echo; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        refused = run([*without_capabilities("sys_ptrace"), OBHEAD, "info", child.pid], status=2)
    assert "another user (uid 65534)" in refused.stderr


@one
@pytest.mark.parametrize(("scope", "remedy"), [(1, "sudo"), (3, "use a core")])
def test_yama_is_named(interpreter, start, scope, remedy):
    """The setting is a stand-in in a private mount; the refusal comes from a missing capability."""
    require_root()
    process = start(interpreter, "situations")
    folder = "/proc/sys/kernel"
    script = (
        f"mount -t tmpfs none {folder}; cd {folder}; mkdir yama; echo {scope} >yama/ptrace_scope"
    )
    launcher = [*in_namespaces("--mount", script=script), *without_capabilities("sys_ptrace")]
    message = run([*launcher, OBHEAD, "info", process], status=2).stderr
    assert f"kernel.yama.ptrace_scope is {scope}" in message
    assert remedy in message


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the program is for i386")
def test_32_bit_process_is_refused_by_name(tmp_path):
    source = ".data; .long 0; .text; .globl _start; _start: jmp _start"
    program = tmp_path / "narrow"
    run(
        ["cc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", program],
        input=source.encode(),
    )
    try:
        child = subprocess.Popen([program])
    except OSError as error:
        raise UnavailableError("this kernel runs no 32-bit programs") from error
    with child:
        try:
            wait_until(lambda: "[vdso]" in Path(f"/proc/{child.pid}/maps").read_text())
            assert "32-bit (i386)" in obhead_error("info", child.pid)
        finally:
            child.kill()


@pytest.mark.interpreters("3.12")
def test_wrong_executable_is_refused(interpreter, start):
    process = start(interpreter, "situations")
    assert "does not match" in process.error("info", "--exe", "/usr/bin/python3")
    obhead("info", process, "--exe", interpreter.executable)
