import pytest

pytestmark = [pytest.mark.program("false_sizes"), pytest.mark.kinds("live", "core")]


def test_neighbours_are_not_printed_as_content(target):
    for address, _ in target.answers.values():
        answer = target.json("print", address, "--full", status=3)
        assert answer["object"]["repr"] == f"<damaged {answer['object']['type']} at {address}>"
