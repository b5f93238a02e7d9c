"""obhead outside the checkout: installed, from the package, as one file and from a clone."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness.needs import require_downloads, require_programs, require_root
from harness.places import BUILD, ROOT, UnavailableError
from harness.runners import gdb, obhead_json, run, sanitizer_environment

PACKAGING = ROOT / "inspector/cli/packaging"

# All in the worker that has this interpreter's targets, so that each thing is made once.
pytestmark = [
    pytest.mark.interpreters("default"),
    pytest.mark.kinds("core"),
    pytest.mark.usefixtures("interpreter"),
]


def do_main_job(program, target, **options):
    """The attribute table, and the heap."""
    command = [*program, "attrs", target, "__main__.order", "--json"]
    rows = json.loads(run(command, cwd="/", **options).stdout)["attributes"]
    assert (rows[0]["name"], rows[0]["value"]["repr"]) == ("id", "1042")
    found = run([*program, "find", target, "Order"], cwd="/", **options).stdout
    assert "Order(id=1042" in found


def use_in_gdb(prefix, target):
    """GDB must have loaded this prefix's library, and a script gets the shell's answer."""
    script = (
        "python import json, obhead; maps = open('/proc/self/maps').read(); "
        "print(json.dumps([obhead.query('attrs', '__main__.order'), maps]))"
    )
    arguments = ["-batch", "-nx", target.interpreter.executable, target.path, "-ex", script]
    command = [prefix / "bin/obhead", "gdb", *arguments]
    output = run(command, cwd="/", environment=sanitizer_environment()).stdout
    answer, maps = json.loads(output.splitlines()[-1])
    assert answer == target.json("attrs", "__main__.order")
    assert re.search(rf"{re.escape(str(prefix))}/lib\S*/libobhead\.so", maps)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Not the one that it was built for."""
    folder = tmp_path_factory.mktemp("installed")
    run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged"])
    (program,) = folder.rglob("bin/obhead")
    return program.parents[1].rename(folder / "moved")


def test_installed_program_and_plugin(prefix, target):
    do_main_job([prefix / "bin/obhead"], target)
    use_in_gdb(prefix, target)
    line = f"source {prefix}/share/obhead/obhead-gdb.py"
    assert "attrs" in gdb("-ex", line, "-ex", "help obhead", cwd="/").stdout


@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", "c++ -x c++ -std=c++11"])
def test_example(prefix, target, shared, compiler, tmp_path):
    (found,) = prefix.rglob("obhead.pc")
    environment = {"PKG_CONFIG_LIBDIR": str(found.parent), "LD_LIBRARY_PATH": str(found.parents[1])}
    flags = run(["pkg-config", "--cflags", "--libs", "obhead"], environment=environment).stdout
    flags += " -pedantic -Wall -Wextra -Werror"
    flags += " -fsanitize=address,undefined" if sanitizer_environment() else ""
    program = tmp_path / "inspect"
    source = ROOT / "docs/examples/inspect.c"
    includes = [f"-include{path}" for path in prefix.glob("include/obhead/*")]
    run([*compiler.split(), source, *includes, *flags.split(), "-o", program])
    assert "[libobhead.so.0]" in run(["readelf", "--dynamic", program]).stdout

    for each in target, shared("live", target.interpreter, "shop"):
        shown = run([program, each, "__main__.order"], environment=environment).stdout
        assert shown.startswith(f"__main__.Order at {each.answers['order']}, refcount ")
        assert "\n  id = 1042\n" in shown and "\ninstances: 1, in " in shown
        assert shown.endswith(each.text("why", "__main__.order"))


def test_manual_has_every_command_and_option(prefix):
    command = ["groff", "-k", "-man", "-Tutf8", "-P-cbou", "-ww", "-rLL=200n"]
    result = run([*command, prefix / "share/man/man1/obhead.1"])
    assert not result.stderr
    assert not run([*command, "-Tascii", prefix / "share/man/man1/obhead.1"]).stderr
    manual = " ".join(result.stdout.split())
    for listed in obhead_json("help")["commands"]:
        entry = obhead_json("help", listed["name"])
        wanted = [entry["usage"], entry["question"], entry["help"] or "", entry["examples"]]
        wanted += [f"--{o['name']} {o['value'] or ''} {o['help']}" for o in entry["options"]]
        assert [text for text in wanted if " ".join(text.split()) not in manual] == []
    read = set()
    for path in (ROOT / "inspector").rglob("*.c"):
        read.update(re.findall(r'getenv\("(OBHEAD_\w+)"', path.read_text()))
    assert read and [name for name in read if name not in manual] == []


SHELLS = {
    "bash": ("bash --norc -i", "source {0}/share/bash-completion/completions/obhead"),
    "zsh": (
        "zsh -f -i",
        "fpath=({0}/share/zsh/site-functions $fpath); autoload compinit; compinit -D -u",
    ),
}
COMPLETIONS = {
    "att\t": "attrs",
    "help wat\t": "help watch",
    "loc\t": "loc",  # locals is for GDB alone
    "print 1 x --ra\t": "print 1 x --raw",
    "info --color al\t": "info --color always",
    "info --color=ne\t": "info --color=never",
    "info co\t": "info core.1",
    "diff core.1 co\t": "diff core.1 core.1",
    "diff core.1 core.1 co\t": "diff core.1 core.1 co",
    "verify core.1 --baseline co\t": "verify core.1 --baseline core.1",
    "attrs core.1 co\t": "attrs core.1 co",
    "snapshot 1 -o co\t": "snapshot 1 -o core.1",
    "info --sysroot fo\tx": "info --sysroot folder/x",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(prefix, shell, tmp_path):
    """Each line is typed with its Tab, and then has an echo put before it."""
    require_programs(shell)
    (tmp_path / "core.1").touch()
    (tmp_path / "folder").mkdir()
    start, setup = SHELLS[shell]
    keys = [f"PATH={prefix}/bin:$PATH; {setup.format(prefix)}"]
    keys += [f"obhead {typed}\x01echo >>lines " for typed in COMPLETIONS]
    environment = {"TERM": "xterm", "HOME": str(tmp_path), "EDITOR": "", "VISUAL": ""}
    typing = "\n".join([*keys, "exit", ""]).encode()
    run(["script", "-qc", start, os.devnull], input=typing, cwd=tmp_path, environment=environment)
    lines = (tmp_path / "lines").read_text().splitlines()
    assert lines == [f"obhead {line}" for line in COMPLETIONS.values()]


@pytest.mark.unsanitized
def test_debian_package(target, tmp_path):
    require_programs("dpkg-shlibdeps")
    package = run([PACKAGING / "debian.sh", BUILD, tmp_path]).stdout.strip()
    depends = run(["dpkg-deb", "--field", package, "Depends"]).stdout
    late = "libdwarf", "libdw1", "libarchive", "libdebuginfod", "libsqlite3"
    for name in "libc6", "libjansson", *late:
        assert re.search(rf"\b{name}\S* \(>= ", depends)
    run(["apt-get", "install", "--simulate", "--no-install-recommends", package])

    root = tmp_path / "root"
    run(["dpkg-deb", "--extract", package, root])
    assert [path.name for path in root.iterdir()] == ["usr"]
    assert (root / "usr/share/man/man1/obhead.1.gz").exists()
    assert (root / "usr/share/zsh/vendor-completions/_obhead").exists()
    do_main_job([root / "usr/bin/obhead"], target)
    use_in_gdb(root / "usr", target)


def inside(root, *, has_proc=True):
    """Root needs no user namespace, from which it could read no process."""
    folder = shlex.quote(str(root))
    mounts = f"mount --rbind /proc {folder}/proc; " if has_proc else ""
    script = f'{mounts}exec unshare --root {folder} "$@"'
    as_root = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", "--mount", *as_root, "sh", "-c", script, "sh"]


@pytest.mark.long
@pytest.mark.unsanitized
def test_debian_package_in_a_new_system(shared, interpreter, tmp_path):
    """apt installs it, with what it depends on and nothing else, and removes it."""
    require_root()
    require_programs("debootstrap")
    root = tmp_path / "root"
    mirror, suite = run(["apt-cache", "madison", "libc6"]).stdout.split()[-4:-2]
    bootstrap = ["debootstrap", "--variant=minbase", suite.split("/")[0], root, mirror]
    run(["unshare", "--mount", *bootstrap], timeout=1200)
    package = run([PACKAGING / "debian.sh", BUILD, root]).stdout.strip().removeprefix(str(root))
    there = [*inside(root), "env", "--ignore-environment", "PATH=/usr/sbin:/usr/bin"]
    apt = [*there, "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--no-install-recommends"]
    run([*apt, "install", package], timeout=1200)

    process = shared("live", interpreter, "shop")
    do_main_job([*there, "obhead"], process)
    assert "PyEval_EvalCode  /" in run([*there, "obhead", "stack", process, "--native"]).stdout
    run([*there, "obhead", "snapshot", process, "-o", "/saved"])
    run([*there, "gzip", "--fast", "/saved"])
    do_main_job([*there, "obhead"], "/saved.gz")

    run([*apt, "install", "gdb", "man-db"], timeout=1200)
    manual = run([*there, "man", "obhead"])
    assert "obhead attrs TARGET OBJECT" in manual.stdout and not manual.stderr
    query = ["-batch", "-p", process, "-ex", "obhead print __main__.order.id"]
    assert "\n1042\n" in run([*there, "obhead", "gdb", *query]).stdout
    run([*apt, "purge", "obhead"])
    assert not list((root / "usr").rglob("*obhead*"))
    shutil.rmtree(root)


@pytest.fixture(scope="module")
def empty_root(tmp_path_factory):
    """It holds only the self-contained program."""
    require_downloads()
    require_programs("make", "lz4", "zstd")
    if subprocess.run([*inside("/", has_proc=False), "true"], check=False).returncode:
        raise UnavailableError("they need root, or the right to make namespaces")
    root = tmp_path_factory.mktemp("root")
    run([PACKAGING / "static.sh", BUILD, root], timeout=230)
    assert [path.name for path in root.iterdir()] == ["obhead"]
    (root / "proc").mkdir()
    return root


WIDE_PROGRAM = """
import fixture
from types import SimpleNamespace
wide = SimpleNamespace(名前="日本語", accented="e\\u0301é", face="🙂", plain="plain text")
fixture.pause({})
"""


@pytest.mark.unsanitized
def test_one_file_draws_without_a_locale(empty_root, start, interpreter, tmp_path):
    (tmp_path / "wide.py").write_text(WIDE_PROGRAM)
    process = start(interpreter, tmp_path / "wide.py")
    process.text("snapshot", "-o", empty_root / "wide")
    program = [*inside(empty_root, has_proc=False), "/obhead"]
    for mark, (command, *words) in {
        "名前      '日本語'      str": ["attrs", "__main__.wide"],
        "└─": ["type", "builtins.OSError", "--subclasses"],
    }.items():
        shown = run([*program, command, "/wide", *words]).stdout
        assert mark in shown and shown == process.text(command, *words)


@pytest.mark.unsanitized
def test_one_file_reads_cores(empty_root, shared, interpreter):
    shared("live", interpreter, "shop").text("snapshot", "-o", empty_root / "saved")
    program = [*inside(empty_root, has_proc=False), "/obhead"]
    do_main_job(program, "/saved")
    sql = "SELECT value(object('__main__.order.id')) AS id"
    assert run([*program, "query", "/saved", sql]).stdout.split() == ["id", "1042"]
    for packer in "zstd", "lz4", "gzip":
        run(["sh", "-c", f"{packer} -1 <saved >packed"], cwd=empty_root)
        assert run([*program, "print", "/packed", "__main__.order.id"]).stdout == "1042\n"


@pytest.mark.unsanitized
def test_one_file_says_what_it_cannot_do(empty_root, tmp_path):
    without_proc = [*inside(empty_root, has_proc=False), "/obhead"]
    assert "/proc is not mounted" in run([*without_proc, "info", "1"], status=2).stderr
    # Nor does it take the libraries of a system that has them.
    program = empty_root / "obhead"
    assert "no GDB plugin" in run([program, "gdb"], status=2).stderr
    run(["cc", "-shared", "-x", "c", os.devnull, "-s", "-o", tmp_path / "bare.so"])
    server = {"DEBUGINFOD_URLS": f"file://{tmp_path}"}
    refusal = run([program, "layout", tmp_path / "bare.so"], status=2, environment=server).stderr
    assert "leaves out libdebuginfod" in refusal


@pytest.mark.unsanitized
def test_one_file_reads_a_process_and_its_dwarf(empty_root, shared, interpreter):
    require_root()  # From a user namespace, no process outside it can be read.
    process = shared("live", interpreter, "shop")
    program = [*inside(empty_root), "/obhead"]
    do_main_job(program, process)
    for words in ["stack", "--native"], ["info"]:
        answer = json.loads(run([*program, words[0], process, *words[1:], "--json"]).stdout)
        expected = process.json(*words)
        for key in "threads", "layout_source":
            assert answer.get(key) == expected.get(key)


@pytest.mark.long
def test_clone(target, tmp_path):
    """Of what is committed, and with folders that nothing could guess."""
    clone, prefix = tmp_path / "clone", tmp_path / "a prefix"
    run(["git", "clone", "--quiet", f"file://{ROOT}", clone])
    folders = [f"--prefix={prefix}", "--libdir=libraries/64", "--datadir=data/all"]
    run(["meson", "setup", "build", *folders], cwd=clone)
    run(["meson", "install", "-C", "build"], cwd=clone, timeout=1200)
    shutil.rmtree(clone)
    do_main_job([prefix / "bin/obhead"], target)
    use_in_gdb(prefix, target)
