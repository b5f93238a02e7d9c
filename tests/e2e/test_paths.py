import pytest

from harness.checks import check_each

pytestmark = pytest.mark.program("awkward")


@pytest.mark.kinds("core")
def test_paths_lead_where_python_does(target):
    paths = target.answers["paths"]

    def check(path):
        assert target.json("print", path)["object"]["address"] == paths[path]

    check_each({path: path for path in paths}, check)


@pytest.mark.kinds("live")
@pytest.mark.interpreters("2.7", "3.11", "3.14t")
@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("nowhere.thing", "nowhere"),
        ("__main__.absent", "absent"),
        ("__main__.node.computed", "property"),
        ("__main__.node.computed.further", "property"),
        ("__main__.node.__weakref__", "NULL"),
        ("__main__.node.__init__.__self__", "bound"),
        ("__main__.slotted.unset", "unset"),
        ("__main__.table['absent']", "absent"),
        ("__main__.long_list[200000]", "200000"),
        ("__main__.long_list[-200001]", "200001"),
        (f"__main__.long_list[{2**64 + 1}]", f"no item {2**64 + 1};"),
        ("__main__.long_list['k']", "list"),
        ("__main__.node[0]", "Node"),
        ("__main__.node.<cache>", "`.<cache>` has no Python syntax"),
        ("__main__.table{<key>}", "`{<key>}` has no Python syntax"),
        ("__main__.table[*].label", "`[*].label` matches many items"),
    ],
)
def test_dead_end_is_named(target, path, named):
    assert named in target.error("print", path)


@pytest.mark.kinds("live")
@pytest.mark.interpreters("2.7", "3.11", "3.14t")
def test_a_proxy_names_what_it_stores(target):
    node = target.json("print", "__main__.node")["object"]["address"]
    assert target.error("print", "__main__.proxy.wrapped.label").endswith(f"go on from {node}\n")
    assert "shows what is stored" in target.error("print", "__main__.proxy.absent")


@pytest.mark.kinds("live")
@pytest.mark.interpreters("debian")
@pytest.mark.parametrize("text", ["", ".", "0x", "0xfg", "0x1" + "0" * 16])
def test_malformed_address_is_refused(target, text):
    assert f"'{text}' is neither an address nor a path" in target.error("print", text)


@pytest.mark.kinds("live")
@pytest.mark.interpreters("debian")
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("__main__.", "`.name` or `[key]` at `.`"),
        ("__main__..node", "`.name` or `[key]` at `..node`"),
        ("__main__.node()", "`.name` or `[key]` at `()`"),
        ("__main__.table[", "a number, a quoted string, a tuple, None, True or False at the end"),
        ("__main__.table['k", "the closing quote at the end"),
        ("__main__.table['k'", "`]` at the end"),
        ("__main__.table[]", "an index or a key at `]`"),
    ],
)
def test_malformed_path_is_refused(target, path, expected):
    assert f"{path} is not a path: expected {expected};" in target.error("print", path)
