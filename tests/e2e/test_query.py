"""SQL on the heap, against the interpreter's own answers."""

import os
import pty
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.checks import check_each
from harness.debugger import Debugger
from harness.places import OBHEAD, ROOT
from harness.runners import TIMEOUT_SECONDS

pytestmark = [pytest.mark.program("order_book"), pytest.mark.kinds("core")]

one_python = pytest.mark.interpreters("default")
ORDERS = "FROM objects WHERE type = 'shop.Order'"


def ask(target, *statements):
    """The rows of each, from one run."""
    answer = target.json("query", input=";\n".join(statements).encode())
    return [result["rows"] for result in answer["results"]]


def check_documented_queries(target):
    (sql,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/query.md").read_text(), re.S)
    results = target.json("query", input=sql.encode())["results"]
    assert [result["notes"] for result in results] == [[]] * 10
    statuses, retaining, longest, strings, holders, native, strays, closures, errors, reached = (
        result["rows"] for result in results
    )
    expected = target.answers
    assert statuses == expected["statuses"]
    for (number, retained), (wanted, scan) in zip(retaining, expected["scans"], strict=True):
        assert number == wanted and scan < retained < scan + 3000
    assert longest == expected["longest"]
    assert [len(strings[0][0]), *strings[0][1:]] == expected["note"]
    assert holders == [["shop.Order", len(expected["orders"])], ["list", 40], ["dict", 1]]
    # zconf.h gives 256 KiB for each, not all of which has been touched.
    assert [native[0][0].split(".")[-1], native[0][1]] == ["Compress", expected["compressors"]]
    assert 64 << 10 < native[0][2] / expected["compressors"] < 400 << 10
    assert strays == [["7", '__main__.stray["it\'s"][0]']]
    assert expected["closures"] in closures
    assert errors == [expected["errors"]]
    counts = {name: count for name, count, _ in reached}
    for name in "shop.Order", "shop.User", "bytearray", "float":
        assert counts[name] == expected["reached"][name]


@pytest.mark.interpreters("2.7", "3.8", "3.12", "3.14t", "debian")
def test_documented_queries(target):
    check_documented_queries(target)


@pytest.mark.long
@pytest.mark.kinds("live", "core", "gcore")
def test_documented_queries_everywhere(target):
    check_documented_queries(target)


@one_python
@pytest.mark.kinds("live")
def test_objects_are_those_of_the_other_commands(target):
    census, orders, (cache,) = ask(
        target,
        "SELECT type, count(*), sum(size) FROM objects GROUP BY type",
        f"SELECT address, value(attr(address, 'id')) {ORDERS}",
        "SELECT retained FROM objects WHERE address = object('__main__.CACHE')",
    )
    expected = {}
    for row in target.json("heap")["types"]:
        count, size = expected.get(row["type"], (0, 0))
        expected[row["type"]] = (count + row["count"], size + row["bytes"])
    assert {name: (count, size) for name, count, size in census} == expected
    assert {str(address): number for address, number in orders} == target.answers["orders"]
    assert cache == [target.json("retained", "__main__.CACHE")["holders"][0]["retained"]]


@pytest.mark.interpreters("2.7", "3.13")
def test_references_and_values(target):
    expected = target.answers
    keyed = "object('__main__.keyed')"
    text = expected["text"].replace("'", "''")
    users, referents, size, scalars, items, nothing = ask(
        target,
        "SELECT address, refcount, count(*) FROM objects JOIN refs ON target = address"
        " WHERE type = 'shop.User' GROUP BY address",
        f"SELECT target FROM refs WHERE source = {keyed} ORDER BY 1",
        f"SELECT size, len(address) FROM objects WHERE address = {keyed}",
        "SELECT value(target), repr(target) FROM refs WHERE source = object('__main__.scalars')"
        " ORDER BY via",
        f"SELECT value(item({keyed}, '{text}')), value(item({keyed}, 3)), value(item({keyed}, -1)),"
        f" value(item(item({keyed}, 2.5), -1)), value(item({keyed}, x'ff'))",
        f"SELECT item({keyed}, 4), attr({keyed}, 'x'), value({keyed}), len(8),"
        " repr(NULL), path(-1)",
    )
    assert {str(address): count for address, _, count in users} == expected["references"]
    assert all(refcount == count for _, refcount, count in users)
    assert [address for (address,) in referents] == expected["keyed"]
    assert size == [[expected["keyed_size"], 5]]
    assert [shown for _, shown in scalars] == expected["reprs"]
    assert [value for value, _ in scalars] == [
        *(0, -(2**63), 2**63 - 1, str(2**63), 1, 0.1, float("inf"), expected["text"], "raw", "ab")
    ]
    assert items == [[10.5, "three", "raw", 2, 0]]
    assert nothing == [[None] * 6]


@one_python
def test_native_blocks_are_in_the_graph(target):
    first = "object('__main__.compressors[0]')"
    reached, owned, ((size, retained),), (total,) = ask(
        target,
        f"WITH RECURSIVE reached(address) AS (SELECT {first} UNION SELECT target FROM reached"
        " JOIN refs ON source = address WHERE inferred)"
        " SELECT address, size FROM reached JOIN blocks USING (address) ORDER BY 1",
        "SELECT address, size, type(address + 8), path(address),"
        " (SELECT count(*) FROM refs WHERE target = address)"
        f" FROM blocks WHERE owner(address) = {first} ORDER BY 1",
        f"SELECT size, retained FROM objects WHERE address = {first}",
        "SELECT sum(size) FROM blocks",
    )
    assert reached == [row[:2] for row in owned]
    assert retained == size + sum(size for _, size in reached) > 64 << 10
    for _, _, name, path, holders in owned:
        assert name == "memory of zlib.Compress" and holders
        assert path.startswith("__main__.compressors[0].<")
    assert total == [target.json("retained")["native_bytes"]]


@one_python
def test_each_item_of_a_large_container_has_its_path(target):
    paths = dict(target.json("query", f"SELECT address, path(address) {ORDERS}")["rows"])
    for address, number in target.answers["orders"].items():
        assert paths[int(address)].endswith(f".CACHE[{number}]") or number == 7


@one_python
def test_an_index_changes_no_answer(target):
    """A unary plus hides a column from the table, so SQLite itself tests or sorts every row."""
    some = sorted(map(int, target.answers["orders"]))[100]
    user = "object('__main__.users[0]')"
    templates = [
        "SELECT address FROM objects WHERE {}type IN ('shop.User', '__main__.Rare299', 'nothing')",
        "SELECT address FROM objects WHERE {}type LIKE '__MAIN__.rare1%'",
        "SELECT address FROM objects WHERE {}type GLOB 'shop.[UC]*'",
        "SELECT address FROM objects WHERE {}type = 'SHOP.USER' COLLATE NOCASE",
        f"SELECT size FROM objects WHERE {{0}}address > {some} AND {{0}}address <= {some + 4096}",
        f"SELECT address FROM objects WHERE {{}}address IN ({some}, {some + 8}, NULL, -1, 0.5)",
        f"SELECT * FROM refs WHERE {{}}target = {user}",
        "SELECT source, via FROM refs WHERE {}target = object('builtins.Ellipsis')",
        f"SELECT * FROM refs WHERE {{0}}target = {user} OR {{0}}source = object('__main__.users')",
        f"SELECT source, via FROM refs WHERE {{}}target IN (SELECT address {ORDERS})",
        f"SELECT count(*), min(address) {ORDERS} GROUP BY value(attr({{}}address, 'mixed'))",
        f"SELECT value(attr({{}}address, 'mixed')) v, count(*) {ORDERS} GROUP BY v ORDER BY v DESC",
        f"SELECT count(*), repr(attr({{0}}address, 'owner')) AS r {ORDERS} GROUP BY r",
        "SELECT count(*), len({0}o.address) FROM objects o GROUP BY len({0}o.address)",
        # Here the inner `address` is not the table's.
        "SELECT (SELECT len({}address) FROM (SELECT object('__main__.users') AS address)), count(*)"
        " FROM objects WHERE type = 'list' GROUP BY 1",
    ]
    answers = ask(target, *(sql.format(mark) for sql in templates for mark in ("", "+")))
    for sql, indexed, scanned in zip(templates, answers[::2], answers[1::2], strict=True):
        assert indexed, sql
        order = list if "GROUP BY" in sql else sorted
        assert order(indexed) == order(scanned), sql


@one_python
def test_constraints_and_groups_use_the_index(target):
    by_type, by_target, grouped, rare = ask(
        target,
        f"EXPLAIN QUERY PLAN SELECT size {ORDERS}",
        "EXPLAIN QUERY PLAN SELECT via FROM refs JOIN objects ON address = source WHERE target = 8",
        f"EXPLAIN QUERY PLAN SELECT value(attr(address, 'id')) AS id, count(*) {ORDERS}"
        " GROUP BY id ORDER BY 2 DESC",
        "SELECT type, address FROM objects WHERE type GLOB '*.Rare*'",
    )
    for plan in by_type, by_target, grouped:
        assert not re.search("INDEX 0:|B-TREE FOR GROUP BY", str(plan))
    assert dict(rare) == target.answers["rare"]


@one_python
@pytest.mark.parametrize("direction", ["ASC", "DESC"])
def test_many_groups_are_those_of_sqlite(target, direction):
    """The table groups by an expression of `address`, and leaves `+address` to SQLite."""
    sql = "SELECT repr({}) AS text, count(*) FROM objects GROUP BY text ORDER BY text " + direction
    ours, sqlites = ask(target, sql.format("address"), sql.format("+address"))
    assert len(ours) > 20000 and ours == sqlites


@one_python
def test_it_only_reads(target, tmp_path):
    def check(sql):
        assert "can only read" in target.error("query", sql, cwd=tmp_path)

    refused = [
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "CREATE TABLE kept AS SELECT * FROM objects",
        "CREATE TEMP VIEW kept AS SELECT 1",
        "PRAGMA temp_store = FILE",
        "SELECT load_extension('extension')",
        "SELECT 1; BEGIN",
    ]
    check_each({sql: sql for sql in refused}, check)
    assert "may not be modified" in target.error("query", "DELETE FROM objects")
    # SQLite would move a sort of this size to a file, which the limit forbids.
    large = "SELECT count(*) FROM (SELECT repr(address) FROM objects ORDER BY 1 LIMIT -1 OFFSET 1)"
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert target.json("query", large, cwd=tmp_path, **limit)["rows"][0][0] > 70000
    assert not list(tmp_path.iterdir())


@one_python
def test_mistakes_are_explained(target):
    for sql, said in {
        "SELECT sise FROM objects": "no such column: sise; the tables are objects(address,",
        "SELECT * FROM objects WHERE address = '0x7f00'": "write 0x7f00 without quotes",
        "SELECT len('shop.orders.CACHE')": "object('__main__.app') for a path",
        "SELECT object('shop.orders.CASHE')": "did you mean 'CACHE'",
        "SELECT length_of(1)": "no such function: length_of; `obhead help query` lists",
        " ; ": "no SQL was given",
    }.items():
        assert said in target.error("query", sql)
    sql = f"SELECT attr(address, 'stauts'), attr(address, 'total'), attr(address, 'scan') {ORDERS}"
    misspelt, computed = target.json("query", f"{sql} AND retained > 50000")["notes"]
    assert "did you mean 'status'" in misspelt and "without running code" in computed
    for name, count in ("Order", 1), ("shop.Ordre", 1), ("nothing like it", 0):
        notes = target.json("query", f"SELECT 1 FROM objects WHERE type = '{name}'")["notes"]
        assert notes == [f"no object has the type '{name}'; did you mean 'shop.Order'?"] * count


@one_python
def test_text_has_addresses_in_hex(target):
    address, number = min(target.answers["orders"].items())
    sql = (
        "SELECT address, value(attr(address, 'id')) AS id, attr(address, 'x') IS NULL AS bare,"
        f" value(object('__main__.text')) AS text, NULL, 0.5 FROM objects WHERE address = {address}"
    )
    heading, row, _ = target.text("query", sql).splitlines()
    assert heading.split() == ["address", "id", "bare", "text", "NULL", "0.5"]
    assert row.split() == [hex(int(address)), str(number), "1", "é🙂'\\\\n", "NULL", "0.5"]
    cut = target.json("query", f"SELECT 1 {ORDERS}", "--limit", 2)
    assert (cut["rows"], cut["rows_omitted"]) == ([[1], [1]], len(target.answers["orders"]) - 2)


@one_python
def test_typed_statements_are_answered_at_once(target):
    ours, theirs = pty.openpty()
    words = [OBHEAD, "query", str(target)]
    with (
        subprocess.Popen(words, stdin=theirs, stdout=subprocess.PIPE, text=True) as child,
        open(ours, "w", buffering=1) as keyboard,
    ):
        os.close(theirs)

        def answer(typed):
            print(typed, file=keyboard)
            return "".join(iter(child.stdout.readline, "\n"))

        assert "no such table" in answer("SELECT * FROM object;")
        assert answer("SELECT len(object('__main__.users'))\nAS n;").split() == ["n", "40"]
        print("\x04", end="", file=keyboard, flush=True)
        assert child.wait(TIMEOUT_SECONDS) == 0


@one_python
def test_ctrl_c_ends_an_endless_query(target):
    sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    with subprocess.Popen([OBHEAD, "query", str(target), sql], stderr=subprocess.PIPE) as child:
        while "libsqlite3" not in Path(f"/proc/{child.pid}/maps").read_text():
            assert child.poll() is None
            time.sleep(0.01)
        time.sleep(0.1)
        child.send_signal(signal.SIGINT)
        assert child.wait(TIMEOUT_SECONDS) == -signal.SIGINT


@pytest.mark.interpreters("debian")
def test_in_gdb(interpreter, tmp_path):
    with Debugger("system", tmp_path) as gdb:
        gdb.run(interpreter)
        gdb("frame function hold")
        sql = "SELECT value(attr(address, 'id')), address = object('item') FROM objects"
        for form in "{}", '"{}"':
            line = form.format(f"{sql} WHERE type = '__main__.Order'")
            assert gdb.json(f"query {line}")["rows"] == [[1042, 1]]
        assert "no SQL was given" in gdb("obhead query")
