"""`export` and `--dot`, against the commands that give the same answers as text."""

import re
import resource
import signal
import stat
from collections import Counter

import pytest

from harness.debugger import Debugger
from harness.pictures import reachable, read_folded, read_heapsnapshot, render

pytestmark = [pytest.mark.program("portrait"), pytest.mark.kinds("live")]
each_storage = pytest.mark.interpreters("2.7", "3.9", "3.12", "3.14t")
both_majors = pytest.mark.interpreters("2.7", "3.13")
one = pytest.mark.interpreters("default")

SECRET = re.compile(r"hunter2|98765\.?4321")
MAIN = "__main__ (module)"


def export(target, folder, format_name, *options):
    path = folder / f"heap.{format_name}"
    answer = target.json("export", "--format", format_name, "-o", path, *options)
    status = path.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_size) == (0o600, answer["file_bytes"])
    return path


def retained(target, name):
    return target.json("retained", name)["holders"][0]["retained"]


def all_bytes(target):
    return target.json("heap")["bytes"] + target.json("retained")["native_bytes"]


def width(stacks, *start):
    return sum(size for stack, size in stacks.items() if stack[: len(start)] == start)


@each_storage
def test_heapsnapshot_agrees_with_the_commands(target, tmp_path):
    nodes = read_heapsnapshot(export(target, tmp_path, "heapsnapshot", "--addresses"))
    objects = {node.name.split(" ")[-1][:-1]: node for node in nodes if node.type == "object"}
    heap = target.json("heap")
    assert (len(objects), sum(node.size for node in nodes)) == (heap["objects"], all_bytes(target))
    for row in heap["types"]:
        if row["type"] in ("dict", "str", "list", "module", "function", "__main__.Order"):
            sizes = [node.size for node in objects.values() if node.class_name == row["type"]]
            assert (len(sizes), sum(sizes)) == (row["count"], row["bytes"])

    everything = reachable(nodes[0])
    assert len(everything) == len(nodes)
    for address in (target.answers["orders"], target.answers["local"]):
        freed = everything - reachable(nodes[0], without=objects[address])
        assert sum(node.size for node in freed) == retained(target, address)

    customer = objects[target.answers["customer"]]
    ours = [(node, name) for node in nodes for _, name, to in node.edges if to is customer]
    theirs = target.json("referrers", target.answers["customer"])["referrers"]
    assert Counter(ours) == Counter(
        (objects[row["dict"] or row["object"]["address"]], row["via"][1:]) for row in theirs
    )
    roots = {node.name: node for _, _, node in nodes[0].edges}
    orders = roots["(modules)"].follow("__main__", "__dict__", "orders")
    assert roots["(modules)"].follow("os", "__dict__").name.startswith("<dict of os at ")
    assert orders is objects[target.answers["orders"]]
    assert orders.follow(99, "__class__").name.startswith("<type __main__.Order at ")
    assert any(
        name.endswith(":local") and node is objects[target.answers["local"]]
        for _, name, node in roots["(running frames)"].edges
    )
    garbage = everything - reachable(nodes[0], without=roots["(cyclic garbage)"])
    assert [node.class_name for node in garbage].count("__main__.Link") == 1


def test_folded_adds_up(target, tmp_path):
    stacks = read_folded(export(target, tmp_path, "folded"))
    assert sum(stacks.values()) == all_bytes(target)
    assert width(stacks, MAIN, ".orders (list)") == retained(target, "__main__.orders")
    lines = (MAIN, ".orders (list)", "[*] (__main__.Order)", ".lines (list)")
    assert width(stacks, *lines) == 100 * retained(target, "__main__.orders[0].lines")
    shared = ("(shared)", "__main__", "__main__.shared (list)")
    assert width(stacks, *shared) == retained(target, target.answers["shared"])
    assert width(stacks, "(cyclic garbage)") > 50000
    assert width(stacks, "(running frames)") > 70000
    assert max(len(stack) for stack in stacks if ".chain (__main__.Link)" in stack) <= 4


@one
def test_two_exports_compare_by_id(start, interpreter, tmp_path):
    def steps():
        nodes = read_heapsnapshot(export(process, tmp_path, "heapsnapshot", "--addresses"))
        return {node.name: node.id for node in nodes if node.class_name == "__main__.Step"}

    process = start(interpreter, "counting")
    before = steps()
    process.resume()
    after = steps()
    assert (len(before), len(after)) == (1, 2) and before.items() < after.items()
    for name, number in after.items():
        assert number % 2**31 == int(name[:-1].split()[-1], 16) // 16 % 2**31


@both_majors
def test_data_shows_only_when_asked_for(target, tmp_path):
    def pictures(*options):
        yield export(target, tmp_path, "heapsnapshot", *options).read_text()
        yield export(target, tmp_path, "folded", *options).read_text()
        yield target.text("why", "--type", "Needle", "--dot", *options)
        yield target.text("referrers", "__main__.vault[0]['hunter2_identifier']", "--dot", *options)
        for address in target.answers["values"]:
            yield target.text("why", address, "--dot", *options)

    assert [SECRET.findall(text) for text in pictures()] == [[]] * 9
    snapshot, *others = pictures("--values")
    assert all(SECRET.search(text) for text in others)
    for secret in ("_identifier", " bytes", " tuple", "_ordered", "_bag", "@attribute", " text"):
        assert f"hunter2{secret}" in snapshot
    assert "[987654321987]" in snapshot and "<float 98765.4321>" in snapshot


@both_majors
def test_names_stay_text(target, tmp_path):
    is_python2 = target.interpreter.version < (3,)
    stray = r"stray\xff" if is_python2 else "stray\\udcff\uffff\\u2028\\u202e"
    modules = ['quote"d', "back\\slash \\N\\G\\", "semi;colon 12", r"two\nlines\r"]
    modules += ["<b>bold</b> &amp; ]]>", r"\x1b[31mred\x7f", "# remark", stray]
    names = [f"{module}.Odd" for module in modules]

    nodes = read_heapsnapshot(export(target, tmp_path, "heapsnapshot"))
    assert set(names) <= {node.name for node in nodes}
    stacks = read_folded(export(target, tmp_path, "folded"))
    flames = {stack[2] for stack in stacks if stack[:2] == (MAIN, ".oddities (list)") and stack[2:]}
    assert flames == {f"[*] ({name})".replace(";", r"\x3b").replace("#", r"\x23") for name in names}
    for name, address in zip(names, target.answers["oddities"], strict=True):
        drawing = render(target.text("why", address, "--dot"))
        assert [name.replace("\uffff", r"\uffff"), address] in drawing.nodes


@each_storage
def test_graphs_of_holders(target):
    assert render(target.text("why", "__main__.orders[7].lines", "--dot")).edges == [
        ("module", ".orders", "list"),
        ("list", "[7]", "__main__.Order"),
        ("__main__.Order", ".lines", "list"),
    ]
    merged = render(target.text("why", "--type", "Order", "--dot"))
    assert {lines[1] for lines in merged.nodes if lines[0] == "__main__.Order"} == {
        "100 instances",
        "2 instances",
    }
    assert ("dict", "[*]", "__main__.Order") in merged.edges

    holders = render(target.text("referrers", "__main__.customer", "--dot", "--limit", 0))
    assert Counter(holders.edges) == {
        ("__main__.Order", ".customer", "__main__.Customer"): 102,
        ("module", ".customer", "__main__.Customer"): 1,
    }


@one
def test_large_graphs_say_what_they_leave_out(target):
    path = render(target.text("why", target.answers["chain_end"], "--dot"))
    assert ["477 more objects"] in path.nodes and len(path.nodes) == 25
    links = render(target.text("why", "--type", "Link", "--dot"))
    assert ("__main__.Link", "and so on", "__main__.Link") in links.edges
    assert ["(cyclic garbage)"] in links.nodes
    assert ["2 through rarer paths"] in render(
        target.text("why", "--type", "Order", "--dot", "--limit", 1)
    ).nodes
    assert ["78 more references"] in render(
        target.text("referrers", "__main__.customer", "--dot")
    ).nodes


@both_majors
def test_graph_of_classes(target):
    drawing = render(target.text("type", "__main__.Order", "--dot", "--subclasses"))
    bases = {"RushOrder": ["Order"], "Order": ["Record", "Priced"]}
    assert set(drawing.edges) == {
        *((f"__main__.{name}", "", f"__main__.{base}") for name in bases for base in bases[name]),
        ("__main__.Record", "", "object"),
        ("__main__.Priced", "", "object"),
    }
    order = sorted((lines[1], lines[0]) for lines in drawing.nodes if lines[1].startswith("MRO"))
    assert [name for _, name in order] == target.json("type", "__main__.Order")["mro"]
    abstract = render(target.text("type", "Sized", "--dot"))
    assert [end for _, label, end in abstract.edges if label == "metatype"] == ["abc.ABCMeta"]


@one
def test_graph_goes_to_a_private_file_or_json(target, tmp_path):
    words = ("why", "__main__.customer", "--dot")
    path = tmp_path / "why.dot"
    target.text(*words, "-o", path)
    assert path.read_text() == target.text(*words) == target.json(*words)["dot"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@one
def test_refusals_leave_no_file(target, tmp_path):
    path = tmp_path / "out"
    assert "--format" in target.error("export", "-o", path)
    assert "heapsnapshot or folded" in target.error("export", "--format", "svg", "-o", path)
    assert "-o FILE" in target.error("export", "--format", "folded")
    assert "--addresses" in target.error("export", "--format=folded", "--addresses", "-o", path)
    assert "add --dot" in target.error("why", "__main__.customer", "-o", path)
    assert "add --dot" in target.error("referrers", "__main__.customer", "--values")
    assert not list(tmp_path.iterdir())


@one
def test_old_files_survive_a_failure(shared, interpreter, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    core = shared("core", interpreter, "portrait")
    path = tmp_path / "old"
    path.write_text("old")
    words = ("export", "--format", "heapsnapshot", "-o")
    assert "ulimit -f" in core.error(*words, path, preexec_fn=limit_files)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    assert "is a core" in core.error(*words, core.path)


@one
def test_in_gdb(shared, interpreter, tmp_path):
    core = shared("core", interpreter, "portrait")
    with Debugger("system", tmp_path.parent, environment={"HOME": str(tmp_path)}) as debugger:
        debugger.open(core)
        for name in ("heapsnapshot", "folded"):
            assert "Saved" in debugger(f"obhead export --format {name} -o ~/from-gdb")
            assert (tmp_path / "from-gdb").read_text() == export(core, tmp_path, name).read_text()
        for words in ("why __main__.customer", "referrers __main__.orders", "type Order"):
            assert debugger(f"obhead {words} --dot") + "\n" == core.text(*words.split(), "--dot")
