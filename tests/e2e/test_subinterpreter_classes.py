import pytest


@pytest.mark.interpreters("3.8", "3.12", "3.13", "3.15", "3.14t")
def test_a_class_of_a_subinterpreter_can_be_named(start, interpreter):
    process = start(interpreter, "heap_extras", "interpreters")
    for name in ("Inner", "__main__.Inner"):
        assert process.json("find", name)["count"] == 30000
    (path,) = process.json("why", "--type", "Inner")["paths"]
    assert path["expression"].endswith("['__main__'].kept[*]")
    assert "__main__.Inner" in process.text("type", "Inner")
    listing = process.text("type", "object", "--subclasses", "--limit", 0)
    assert listing.count("__main__.Inner") == 1
