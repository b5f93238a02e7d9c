"""A GROUP BY over one attribute of 500,000 instances among 10 million objects, against `heap`."""

from bench.frame import Bench, Command
from harness.places import OBHEAD

SQL = (
    "SELECT value(attr(address, 'status')) AS status, count(*) AS tickets FROM objects"
    " WHERE type = '__main__.Ticket' GROUP BY status ORDER BY tickets DESC"
)


def run(bench: Bench) -> None:
    core = bench.target("core", "3.12", "crowd", "tickets", 10_000_000)
    distinct = f"SELECT count(*) FROM ({SQL.replace('status', 'number').split(' ORDER')[0]})"
    heap, query, of_distinct = bench.measure(
        Command("obhead heap", [OBHEAD, "heap", core], "500,000  __main__.Ticket"),
        Command("obhead query, GROUP BY", [OBHEAD, "query", core, SQL], "45455"),
        Command("obhead query, 500,000 groups", [OBHEAD, "query", core, distinct], "500000"),
    )
    bench.at_most("GROUP BY against heap", query.seconds / heap.seconds, 2)
    bench.at_most("500,000 groups against heap", of_distinct.seconds / heap.seconds, 2)
