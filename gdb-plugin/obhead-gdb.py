"""Loads obhead into GDB: `source` this file.

An old GDB has to be told that it is too old, so Python 2 must be able to parse this file.
"""


def _load_obhead():
    # type: () -> None
    import sys

    import gdb

    # This event came with GDB 13. Distributions format gdb.VERSION in too many ways to parse it.
    if not hasattr(gdb.events, "free_objfile") or sys.hexversion < 0x03090000:
        found = "GDB " + gdb.VERSION + " with Python " + sys.version.split()[0]
        needed = "GDB 13 or later with Python 3.9 or later"
        gdb.write("obhead needs " + needed + ", and this is " + found + ".\n", gdb.STDERR)
        return

    from pathlib import Path

    folder = str(Path(__file__).resolve().parent)
    sys.path.insert(0, folder)
    try:
        import obhead
    finally:
        sys.path.remove(folder)
    obhead.load()


_load_obhead()
del _load_obhead
