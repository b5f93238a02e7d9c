"""Readers of the formats that obhead writes for viewers."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from harness.runners import run

SVG = "{http://www.w3.org/2000/svg}"


@dataclass(eq=False)
class Node:
    type: str
    name: str
    id: int
    size: int
    edges: list[tuple[str, str | int, "Node"]] = field(default_factory=list, repr=False)

    @property
    def class_name(self) -> str:
        return self.name[1:].split(" ")[0] if self.name.startswith("<") else self.name

    def follow(self, *names: str | int) -> "Node":
        if not names:
            return self
        (found,) = [node for _, name, node in self.edges if name == names[0]]
        return found.follow(*names[1:])


def read_heapsnapshot(path: Path) -> list[Node]:
    """The root first. Checks what DevTools relies on."""
    document = json.loads(path.read_bytes().decode("ascii"))
    assert list(document) == ["snapshot", "nodes", "edges", "strings"]
    header, numbers, links, strings = document.values()
    meta = header["meta"]
    assert meta["node_fields"] == ["type", "name", "id", "self_size", "edge_count"]
    assert meta["edge_fields"] == ["type", "name_or_index", "to_node"]
    assert (len(numbers), len(links)) == (5 * header["node_count"], 3 * header["edge_count"])
    assert max(numbers) < 2**32 and sum(numbers[4::5]) == header["edge_count"]
    assert len(set(numbers[2::5])) == header["node_count"]

    rows = [numbers[start : start + 5] for start in range(0, len(numbers), 5)]
    nodes = [Node(meta["node_types"][0][row[0]], strings[row[1]], *row[2:4]) for row in rows]
    edges = zip(links[::3], links[1::3], links[2::3], strict=True)
    for node, row in zip(nodes, rows, strict=True):
        for _ in range(row[4]):
            number, name, target = next(edges)
            kind = meta["edge_types"][0][number]
            assert target % 5 == 0
            label = name if kind == "element" else strings[name]
            node.edges.append((kind, label, nodes[target // 5]))
    return nodes


def reachable(root: Node, without: Node | None = None) -> set[Node]:
    """By the edges that retain, to DevTools."""
    seen, pending = {root}, [root]
    while pending:
        for kind, _, node in pending.pop().edges:
            if kind != "shortcut" and node is not without and node not in seen:
                seen.add(node)
                pending.append(node)
    return seen


def read_folded(path: Path) -> dict[tuple[str, ...], int]:
    lines = [re.fullmatch(r"([^#].*\)) (\d+)", line) for line in path.read_text().splitlines()]
    stacks = {tuple(line[1].split(";")): int(line[2]) for line in lines if line}
    assert len(stacks) == len(lines)
    return stacks


@dataclass
class Drawing:
    nodes: list[list[str]]  # the lines of each
    edges: list[tuple[str, str, str]]  # the holder's first line, the label, the other's first line


def render(dot: str) -> Drawing:
    """What Graphviz itself makes of it."""
    result = run(["dot", "-Tsvg"], input=dot.encode())
    assert not result.stderr
    groups: dict[str | None, list[tuple[str, list[str]]]] = {"graph": [], "node": [], "edge": []}
    for group in ElementTree.fromstring(result.stdout).iter(f"{SVG}g"):
        lines = [(text.text or "").replace("\xa0", " ") for text in group.findall(f"{SVG}text")]
        groups[group.get("class")].append((group.findtext(f"{SVG}title", ""), lines))
    nodes = dict(groups["node"])
    edges = []
    for title, lines in groups["edge"]:
        start, end = title.split("->")
        edges.append((nodes[start][0], "".join(lines).strip(), nodes[end][0]))
    return Drawing(list(nodes.values()), edges)
