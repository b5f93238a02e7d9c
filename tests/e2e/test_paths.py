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
        ("__main__.long_list['k']", "list"),
        ("__main__.node[0]", "Node"),
        ("__main__.node.<cache>", "`.<cache>` is one that Python cannot spell"),
        ("__main__.table{<key>}", "`{<key>}` is one that Python cannot spell"),
        ("__main__.table[*].label", "`[*].label` stands for many items"),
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
@pytest.mark.parametrize(
    "path",
    [
        "",
        ".",
        "0x",
        "0xfg",
        "0x1" + "0" * 16,
        "__main__.",
        "__main__..node",
        "__main__.table[",
        "__main__.table['k",
        "__main__.table['k'",
        "__main__.table[]",
        "__main__.node()",
        "__main__.long_list[18446744073709551617]",
    ],
)
def test_malformed_path_is_refused(target, path):
    target.error("print", path)
