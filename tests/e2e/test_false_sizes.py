import pytest

pytestmark = [pytest.mark.program("false_sizes"), pytest.mark.kinds("live", "core")]


def test_neighbours_are_not_printed_as_content(target):
    for address, _ in target.answers.values():
        answer = target.json("print", address, "--full", status=3)
        assert answer["object"]["repr"] == f"<damaged {answer['object']['type']} at {address}>"


def test_header_shows_the_false_size(target):
    for address, length in target.answers.values():
        answer = target.json("header", address, status=3)
        sizes = [int(field["value"]) for field in answer["fields"] if field["name"] == "ob_size"]
        assert (sizes, answer["size"]) == ([length], None)


def test_a_table_that_belies_its_count_is_marked(target):
    for index, name in enumerate(["dict", "set"]):
        answer = target.json("print", f"__main__.miscounted[{index}]", status=3)
        assert answer["object"]["repr"].startswith(f"<damaged {name} at ")
