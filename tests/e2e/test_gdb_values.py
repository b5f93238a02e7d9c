"""Printers on the command line, over MI and over DAP; convenience functions; completion."""

import json
import re

import pytest

from harness.debugger import CPYTHON_SCRIPT, Conversation, Debugger
from harness.targets import PROGRAMS

ORDER = (
    "__main__.Order(id=1042, owner=__main__.User(name='ada'), "
    "prices={'tea': 4.5, 'two words': [1, [2, [3]]]})"
)
one_python = pytest.mark.interpreters("debian")


@pytest.mark.interpreters("3.6", "3.14t", "3.15")
def test_pointers_read_as_python(gdb, interpreter):
    assert "item=__main__.Order(id=1042, " in gdb.run(interpreter)
    assert gdb.value("item") == ORDER
    assert "{...}" not in gdb("backtrace 12")
    gdb("frame function hold")
    variables = gdb("info locals")
    assert "type = <class '__main__.Order'>" in variables
    assert "nothing = 0x0" in variables
    assert re.search(r"wild = <no object at 0x\w+>", variables)
    assert gdb.value("both").startswith("(<function charge at 0x")
    assert re.fullmatch(r"\{0x\w+, 0x\w+\}", gdb.value("/x args"))
    assert "ob_type = <class '__main__.Order'>" in gdb.value("*item")
    assert gdb.value("&calls").startswith("(long *) 0x")


@pytest.mark.interpreters("2.7")
@pytest.mark.needs_dwarf
def test_structs_that_repeat_the_header(gdb, interpreter):
    gdb.run(interpreter)
    assert gdb.value('(PyListObject *) $py("__main__.loop")') == "[[...]]"


@pytest.mark.interpreters("3.12")  # For Debian's Python, GDB also loads CPython's own printers.
def test_print_settings(gdb, interpreter):
    gdb.run(interpreter)
    numbers, nested = '$py("__main__.numbers")', "$py(\"__main__.order.prices['two words']\")"
    assert gdb.value(numbers).endswith(", 199, …]")
    assert gdb.value(f"-elements 3 -- {numbers}") == "[0, 1, 2, …]"
    assert gdb.value(f"-elements unlimited -- {numbers}") == str(list(range(100000)))
    assert gdb.value('-elements 2 -- $py("__main__.order.owner.name")') == "'ad'…"
    assert gdb.value(f"-max-depth 2 -- {nested}") == "[1, [2, […]]]"
    assert gdb.value(f"-max-depth unlimited -- {nested}") == "[1, [2, [3]]]"
    assert gdb.value("-raw-values -- item").startswith("(PyObject *) 0x")
    gdb("disable pretty-printer global obhead")
    assert gdb.value("item").startswith("(PyObject *) 0x")


@pytest.mark.interpreters("debian")
@pytest.mark.needs_dwarf
def test_wins_over_the_script_of_cpython(gdb, interpreter):
    gdb("set auto-load safe-path /usr")
    gdb.run(interpreter)
    gdb(f"source {CPYTHON_SCRIPT}")
    assert gdb.value("item") == ORDER
    gdb("disable pretty-printer global obhead")
    assert gdb.value("item").startswith("<Order")


@one_python
def test_ascii_locale(release, tmp_path, interpreter):
    with Debugger(release, tmp_path, environment={"LC_ALL": "C"}) as gdb:
        gdb.run(interpreter)
        assert gdb.value('$py("__main__.awkward")') == r"'\x1b[2J\xe9\u65e5'"
        assert gdb.value('$py("__main__.numbers")').endswith(", ...]")
        assert "1042" in gdb("obhead attrs item")


@one_python
def test_functions(gdb, interpreter):
    assert "no process" in gdb.value('$py("sys")')
    gdb.run(interpreter)
    assert gdb.value('$py("__main__.order") == item') == "1"
    assert gdb.value('$py_attr($py_attr(item, "owner"), "name")') == "'ada'"
    assert gdb.value("$py_type(item)") == '"__main__.Order"'
    assert gdb.value('$py_repr("__main__.order.owner")') == "\"__main__.User(name='ada')\""
    assert gdb.value("$py_number(\"__main__.order.prices['tea']\") * 2") == "9"
    assert "did you mean 'owner'" in gdb.value('$py_attr(item, "onwer")')
    assert "Usage: $py_attr(" in gdb.value("$py_attr(item)")
    assert "no object" in gdb.value("$py_type(&calls)")
    assert "neither a float nor" in gdb.value("$py_number(item)")
    assert "pointer to an object" in gdb.value("$py_repr(1.5)")

    # No stop comes between these hits, and each must still see the value of its own moment.
    gdb('condition 1 $_streq($py_repr($py_attr(item, "id")), "1046")')
    assert "id=1046" in gdb("continue")


@one_python
def test_completion(gdb, interpreter):
    def complete(line):
        return [each.removeprefix(line) for each in gdb(f"complete {line}").splitlines()]

    assert complete("obhead att") == ["rs"]
    assert complete("obhead help hea")[0] == "der"
    assert complete("obhead print --fu") == ["ll"]
    assert complete("obhead print --color a") == ["lways", "uto"]
    assert complete("obhead export --format ") == ["folded", "heapsnapshot"]
    assert complete("obhead print --exe /dev/nul") == ["l"]
    assert complete("obhead verify --baseline /dev/nul") == ["l"]
    assert complete("obhead layout /dev/null /dev/nul") == []
    assert complete("obhead print __main__.") == []
    gdb.run(interpreter)
    assert complete("obhead print __main__.order.Py") == []
    assert complete("obhead print __mai") == ["n__"]
    assert complete("obhead why --type __mai") == ["n__"]
    assert complete("obhead print __main__.order.") == ["id", "owner", "prices"]
    assert complete("obhead attrs --all item.owner.n") == ["ame"]
    assert complete("obhead print __main__.numbers[3].bit_l") == ["ength"]
    assert complete("obhead print landmarks_cou") == ["nt"]


@one_python
def test_expansion_over_mi(release, tmp_path, interpreter):
    with Conversation(release, tmp_path, "-i=mi") as gdb:

        def ask(command, until=r"\n\^(done|error)[^\n]*"):
            gdb.send(f"{command}\n")
            return gdb.read_until(until).splitlines()[-1]

        def children(name, *span):
            answer = ask(f"-var-list-children --all-values {json.dumps(name)} {' '.join(span)}")
            return re.findall(r'exp="(.*?)".*?value="(.*?)"', answer)

        is_13 = 'value="13"' in ask("-data-evaluate-expression $_gdb_major")
        for key, text in gdb.prepare(interpreter).items():
            ask(f"set environment {key}={text}")
        ask("-enable-pretty-printing")
        ask(f"file {interpreter.executable}")
        ask("break landmarks.c:mark")
        ask(f"run {PROGRAMS}/debuggee.py marks < /dev/null", r"\*stopped[^\n]*\n")

        def shown(holder):
            """GDB 13 asks for no text of what has children."""
            return "{...}" if is_13 else holder

        assert f'value="{ORDER}"' in ask("-stack-list-variables --all-values")
        assert f'value="{shown(ORDER)}"' in ask("-var-create order * item")
        assert [name for name, _ in children("order")] == ["id", "owner", "prices"]
        assert children("order.owner") == [("name", "'ada'")]
        prices = [("['tea']", "4.5"), ("['two words']", shown("[1, [2, [3]]]"))]
        assert children("order.prices") == prices
        assert children("order.id") == []
        ask(r'-var-create numbers * "$py(\"__main__.numbers\")"')
        assert children("numbers", "500", "502") == [("[500]", "500"), ("[501]", "501")]
        ask("-exec-continue", r"\*stopped[^\n]*\n")
        ask('-var-create again * "item"')
        assert children("again")[0] == ("id", "1043")


class Adapter(Conversation):
    """GDB's side of the Debug Adapter Protocol."""

    def receive(self, **wanted):
        while True:
            length = re.search(r"Length: (\d+)", self.read_until(r"Length: \d+\r\n\r\n"))[1]
            message = json.loads(self.read_until(f".{{{length}}}"))
            if wanted.items() <= message.items():
                return message

    def tell(self, command, **arguments):
        body = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
        self.send(f"Content-Length: {len(body)}\r\n\r\n{body}")

    def ask(self, command, **arguments):
        self.tell(command, **arguments)
        response = self.receive(type="response", command=command)
        assert response["success"], response
        return response.get("body")


@one_python
def test_expansion_over_dap(tmp_path, interpreter):
    """GDB 13 has no DAP."""
    with Adapter("newest", tmp_path, "-i=dap") as gdb:

        def children(parent, **span):
            asked = gdb.ask("variables", variablesReference=parent["variablesReference"], **span)
            return {child["name"]: child for child in asked["variables"]}

        gdb.ask("initialize", adapterID="gdb", supportsVariablePaging=True)
        gdb.ask("setFunctionBreakpoints", breakpoints=[{"name": "mark"}])
        words, settings = [f"{PROGRAMS}/debuggee.py", "marks"], gdb.prepare(interpreter)
        gdb.tell("launch", program=str(interpreter.executable), args=words, env=settings)
        gdb.tell("configurationDone")
        thread = gdb.receive(event="stopped")["body"]["threadId"]
        frame = gdb.ask("stackTrace", threadId=thread, levels=1)["stackFrames"][0]["id"]

        order = children(gdb.ask("scopes", frameId=frame)["scopes"][0])["item"]
        assert order["value"] == ORDER
        attributes = children(order)
        assert attributes["id"]["variablesReference"] == 0
        assert children(attributes["owner"])["name"]["value"] == "'ada'"
        numbers = gdb.ask("evaluate", expression='$py("__main__.numbers")', context="watch")
        assert numbers.get("indexedVariables", numbers.get("namedVariables")) == 100000
        assert children(numbers, start=99998, count=2)["[99999]"]["value"] == "99999"
