"""Prints how many tests passed and how many did not, in the given JUnit reports.

A skipped test has not passed. A report that is missing or empty counts as one failure.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

passed = failed = 0
for report in map(Path, sys.argv[1:]):
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if not cases:
        print(f"no test is in {report}", file=sys.stderr)
        failed += 1
    for case in cases:
        if {child.tag for child in case} & {"failure", "error", "skipped"}:
            failed += 1
        else:
            passed += 1
print(passed, failed)
