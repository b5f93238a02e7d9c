"""Pretty-printers that show pointers to Python objects as values that an IDE can expand."""

from __future__ import annotations

import ctypes
import os
from typing import Any, Iterator

import gdb
import gdb.printing

from obhead import expressions, library, session
from obhead.errors import Error, showable

_FIRST_PAGE = 128
_LARGEST_PAGE = 1 << 16

# The members that PyObject_HEAD starts with, in one build or another.
_OBJECT_TAG = "_object"
_HEAD_MEMBERS = ("ob_refcnt", "_ob_next")

# From GDB 14, DAP asks only a ValuePrinter for its count and for one child at a time.
_Base: Any = getattr(gdb, "ValuePrinter", object)


def _limits(options: dict[str, Any]) -> library.Limits:
    depth = options["max_depth"]
    items = options["max_elements"]
    return library.Limits(
        items=0 if items >= 2**32 - 1 else items,
        nesting=0 if depth < 0 else depth + 1,
        is_brief=options.get("summary", False),
    )


class _Leaf(_Base):  # type: ignore[misc]
    def __init__(self, owner: session.Session, address: int) -> None:
        self._session = owner
        self._address = address

    def to_string(self) -> str:
        options = gdb.print_options()
        found = library.Value()
        if options.get("format") or not self._session.call(
            "obhead_describe", self._address, _limits(options), found
        ):
            return hex(self._address)
        return showable(found.repr.decode())


class _Container(_Leaf):
    """Prints an object that has children. `print` gets none, as the repr already shows them.

    GDB does not say who is asking, but only `print` asks for the hint before the text.
    """

    def __init__(self, owner: session.Session, address: int) -> None:
        super().__init__(owner, address)
        self._has_given_hint = self._has_given_text = self._is_printing = False
        self._page: list[tuple[str, object]] = []
        self._page_start = self._page_moment = self._count = self._count_moment = -1

    def display_hint(self) -> None:
        self._has_given_hint = True

    def to_string(self) -> str:
        self._is_printing = self._has_given_hint and not self._has_given_text
        self._has_given_text = True
        return super().to_string()

    def children(self) -> Iterator[tuple[str, object]]:
        is_printing, self._is_printing = self._is_printing, False
        return map(self.child, range(0 if is_printing else self.num_children()))

    def num_children(self) -> int:
        if self._count_moment != self._session.moment():
            count = ctypes.c_uint64()
            self._session.call("obhead_count_children", self._address, count)
            self._count, self._count_moment = count.value, self._session.moment()
        return self._count

    def child(self, index: int) -> tuple[str, object]:
        is_on_page = 0 <= index - self._page_start < len(self._page)
        if not is_on_page or self._page_moment != self._session.moment():
            self._read_page(index)
        return self._page[index - self._page_start]

    def _read_page(self, start: int) -> None:
        # Pages grow, since a dict is walked from its beginning for each.
        size = min(max(_FIRST_PAGE, 2 * len(self._page)), _LARGEST_PAGE)
        size = max(1, min(size, self.num_children() - start))
        page = (library.Value * size)()
        self._page_start, self._page_moment = start, self._session.moment()
        if not self._session.call("obhead_list_children", self._address, start, size, page):
            self._page = [(f"[{start}]", f"<{self._session.error()}>")]
            return
        pointer = expressions.object_pointer_type()
        self._page = [
            (
                showable(child.name.decode()),
                gdb.Value(child.address).cast(pointer)
                if child.address
                else showable(child.repr.decode()),
            )
            for child in page
        ]


def _starts_with_object(kind: gdb.Type) -> bool:
    while (kind := kind.strip_typedefs()).code == gdb.TYPE_CODE_STRUCT:
        fields = [field for field in kind.fields() if hasattr(field, "bitpos")]
        if not fields or fields[0].bitpos:
            return False
        if fields[0].name in _HEAD_MEMBERS:
            return True
        if kind.tag == _OBJECT_TAG:
            return any(field.name == "ob_type" for field in fields)
        kind = fields[0].type
    return False


class _Lookup(gdb.printing.PrettyPrinter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("obhead")
        self.is_object_by_type: dict[tuple[object, str], bool] = {}

    def __call__(self, value: gdb.Value) -> _Leaf | None:
        try:
            if not self._refers_to_object(value.type.strip_typedefs()):
                return None
            address = expressions.address_of(value)
            owner, found = session.current(), library.Value()
            if not address or not owner.call("obhead_describe", address, None, found):
                return None
        except (gdb.error, Error):
            return None
        return (_Container if found.has_children else _Leaf)(owner, address)

    def _refers_to_object(self, kind: gdb.Type) -> bool:
        if kind.code != gdb.TYPE_CODE_PTR:
            return False
        target = kind.target()
        if not target.name:
            return _starts_with_object(target)
        key = target.objfile, target.name
        if key not in self.is_object_by_type:
            self.is_object_by_type[key] = _starts_with_object(target)
        return self.is_object_by_type[key]


def _may_be_interpreter(objfile: gdb.Objfile) -> bool:
    name = (objfile.owner or objfile).filename
    return bool(name == objfile.progspace.filename or "libpython" in os.path.basename(name))


def register() -> None:
    lookup = _Lookup()

    def register_on(objfile: gdb.Objfile) -> None:
        """CPython's printer is on the interpreter's objfile, which overrides global ones."""
        lookup.is_object_by_type.clear()
        if objfile.filename and _may_be_interpreter(objfile):
            gdb.printing.register_pretty_printer(objfile, lookup, replace=True)

    gdb.printing.register_pretty_printer(None, lookup, replace=True)
    for progspace in gdb.progspaces():
        for objfile in progspace.objfiles():
            register_on(objfile)
    gdb.events.new_objfile.connect(lambda event: register_on(event.new_objfile))
