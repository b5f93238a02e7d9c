"""Prints how many tests passed, failed and were skipped in the JUnit reports that exist."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

outcomes: Counter[str] = Counter()
for report in filter(Path.exists, map(Path, sys.argv[1:])):
    for case in ElementTree.parse(report).iter("testcase"):
        # Meson takes the whole pytest run for one test; pytest's own report has each of them.
        if case.get("name", "").endswith("end-to-end"):
            continue
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            outcomes["failed"] += 1
        else:
            outcomes["skipped" if "skipped" in tags else "passed"] += 1
print(outcomes["passed"], outcomes["failed"], outcomes["skipped"])
