"""obhead outside the checkout: installed, from the package, as a copy and from a clone."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness.places import BUILD, ROOT, UnavailableError
from harness.runners import gdb, obhead_json, run, sanitizer_environment

PACKAGING = ROOT / "inspector/cli/packaging"

# All in the worker that has this interpreter's targets, so that each thing is made once.
pytestmark = [
    pytest.mark.interpreters("3.12"),
    pytest.mark.kinds("core"),
    pytest.mark.usefixtures("interpreter"),
]


def skip_if_sanitized():
    if sanitizer_environment():
        pytest.skip("a sanitized build is never shipped")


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
    "attrs core.1 co\t": "attrs core.1 co",
    "snapshot 1 -o co\t": "snapshot 1 -o core.1",
    "info --sysroot fo\tx": "info --sysroot folder/x",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(prefix, shell, tmp_path):
    """Each line is typed with its Tab, and then has an echo put before it."""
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


def test_debian_package(target, tmp_path):
    skip_if_sanitized()
    package = run([PACKAGING / "debian.sh", BUILD, tmp_path]).stdout.strip()
    depends = run(["dpkg-deb", "--field", package, "Depends"]).stdout
    for name in "libc6", "libsmartcols", "libdwarf", "libdw1", "libarchive", "libdebuginfod":
        assert re.search(rf"\b{name}\S* \(>= ", depends)
    run(["apt-get", "install", "--simulate", "--no-install-recommends", package])

    root = tmp_path / "root"
    run(["dpkg-deb", "--extract", package, root])
    assert [path.name for path in root.iterdir()] == ["usr"]
    assert (root / "usr/share/man/man1/obhead.1.gz").exists()
    assert (root / "usr/share/zsh/vendor-completions/_obhead").exists()
    do_main_job([root / "usr/bin/obhead"], target)
    use_in_gdb(root / "usr", target)


@pytest.fixture(scope="module")
def empty_root(tmp_path_factory):
    """It holds only the self-contained copy."""
    skip_if_sanitized()
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode:
        raise UnavailableError("user namespaces are off; allow them to test the portable copy")
    root = tmp_path_factory.mktemp("root")
    run([PACKAGING / "portable.sh", BUILD, root])
    (root / "proc").mkdir()
    return root


def inside(root, *, has_proc=True):
    """Root needs no user namespace, from which it could read no process."""
    mounts = f"mount --rbind /proc {shlex.quote(str(root))}/proc; " if has_proc else ""
    script = f'{mounts}exec unshare --root {shlex.quote(str(root))} /obhead-portable/obhead "$@"'
    as_root = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", "--mount", *as_root, "sh", "-c", script, "sh"]


def test_copy_reads_a_snapshot_in_an_empty_root(empty_root, shared, interpreter):
    process = shared("live", interpreter, "shop")
    process.text("snapshot", "-o", empty_root / "saved")
    program = inside(empty_root)
    do_main_job(program, "/saved")
    # Without a locale, the branches would be ASCII.
    classes = "builtins.OSError", "--subclasses"
    tree = run([*program, "type", "/saved", *classes]).stdout
    assert "└" in tree and tree == process.text("type", *classes)

    without_proc = [*inside(empty_root, has_proc=False), "info", "/saved"]
    assert "/proc is not mounted" in run(without_proc, status=2).stderr
    run(["zstd", "-q", "--fast", empty_root / "saved"])
    for words, reason in (["info", "/saved.zst"], "leaves out libarchive"), (["gdb"], "no GDB"):
        assert reason in run([*program, *words], status=2).stderr

    # Nor does it take the libraries of a system that has them, when started through a link.
    link = empty_root / "link"
    link.symlink_to("obhead-portable/obhead")
    assert "leaves out" in run([link, "info", empty_root / "saved.zst"], status=2).stderr


def test_copy_reads_a_process_and_its_dwarf(empty_root, shared, interpreter):
    if os.geteuid():
        pytest.skip("from a user namespace, no process outside it can be read")
    process = shared("live", interpreter, "shop")
    program = inside(empty_root)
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
