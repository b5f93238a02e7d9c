"""The commands and the links of the README, the pages and the help."""

import re
import shlex

import pytest

from harness.places import ROOT
from harness.runners import obhead, obhead_json

pytestmark = pytest.mark.interpreters("default")

README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))
SHOWN = re.compile(r"^(?: {4,}| *\$ )obhead (.*)", re.M)
QUOTED = re.compile(r"`obhead ([^`]*)`")
IN_GDB = re.compile(r"^ *\(gdb\) obhead (.*)", re.M)
NO_COMMANDS = ("COMMAND", "help", "gdb", "--complete", "--version")
CHECKS = ("verify", "layout", "report")


def split(line):
    """Without the shell's pipes, redirections and comments, and a synopsis's optional parts."""
    return shlex.split(re.sub(r" [|>#] .*| \[.*", "", line))


def found_in_docs(*patterns):
    text = "\n".join(page.read_text() for page in [README, *PAGES])
    lines = [split(line) for pattern in patterns for line in pattern.findall(text)]
    lines = [["report"] * bool(re.match(r"TARGET|CORE|\d|core", each[0])) + each for each in lines]
    return [words for words in lines if words[0] not in NO_COMMANDS]


def failures(commands, **options):
    def complaint(words):
        done = obhead(*words, status=range(4), **options)
        is_answer = done.returncode == 0 or (done.returncode == 1 and words[0] in CHECKS)
        return None if is_answer else f"{shlex.join(words)}: {done.returncode} {done.stderr}"

    return [said for said in map(complaint, sorted(set(map(tuple, commands)))) if said]


@pytest.mark.needs_dwarf
def test_examples_answer(start, interpreter, tmp_path):
    process = start(interpreter, "documented")
    core, saved = tmp_path / "core", tmp_path / "layout.json"
    process.text("snapshot", "-o", core)
    obhead("layout", interpreter.binary, "--save", saved)
    stand_ins = {
        r"\d{4,}|\$pid|PID|TARGET|NEW": process.pid,
        r"core(\.\d+)?|\w+\.core|CORE|OLD": core,
        r"0x[0-9a-f]+": process.answers["order"],
        r".*\.json|FILE_OR_BINARY": saved,
        r"(.*/)?python[\d.]*|\$?PYTHON|BINARY|new/shapes": interpreter.binary,
        r".*\.so": interpreter.build_extension("counter", tmp_path),
        r"root": "/",
        r"\d+s": "1ms",
    }

    def fit(before, word):
        if before in ("-o", "--save"):
            return "written"
        fitting = (value for form, value in stand_ins.items() if re.fullmatch(form, word))
        return str(next(fitting, word))

    helps = [obhead_json("help", listed["name"]) for listed in obhead_json("help")["commands"]]
    in_gdb = {
        each["name"] for each in helps if not re.search("TARGET|PID|OLD|BINARY", each["usage"])
    }
    examples = [split(line)[1:] for each in helps for line in each["examples"].splitlines()]
    whole = [words for words in found_in_docs(QUOTED) if words[1:2] in (["TARGET"], ["CORE"])]
    commands = [
        [fit(before, word) for before, word in zip(["", *words], words, strict=False)]
        for words in [*found_in_docs(SHOWN), *whole, *examples]
        if words[0] not in in_gdb
    ]
    # Of two values for an option, the later counts.
    briefly = ["--every", "1ms", "--count", "2"]
    commands = [words + briefly * (words[0] == "monitor") for words in commands]
    assert len(commands) > 60
    assert not failures(commands, cwd=tmp_path)


def test_mentions_and_gdb_lines_use_real_commands_and_options():
    mentions = found_in_docs(QUOTED, IN_GDB)
    assert len(mentions) > 20
    assert not failures([*words, "--help"] for words in mentions)
    assert failures([["stack", "--no-such-option", "--help"]])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_relative_links_resolve():
    broken = []
    for page in [README, *PAGES]:
        prose = re.sub(r"^    .*|(?s:```.*?```)", "", page.read_text(), flags=re.M)
        for path, anchor in re.findall(r"\]\((?!\w+://)([^)#\s]*)#?([^)\s]*)\)", prose):
            linked = page.parent / path if path else page
            if not linked.exists() or (anchor and anchor not in anchors(linked)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", README.read_text(), re.M)
    assert sorted(listed) == sorted(str(page.relative_to(ROOT / "docs")) for page in PAGES)
