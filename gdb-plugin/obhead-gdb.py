"""Loads obhead into GDB: `source` this file."""


def _load_obhead() -> None:
    import sys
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
