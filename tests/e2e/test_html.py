"""The page of `report --html`. The tests in a browser are long, since it is slow to install."""

import html
import json
import re
import stat
from urllib.parse import unquote

import pytest

from harness.runners import obhead_error, run

WORD = "hunter2"
MARKUP = "</div></pre></script><!--<img id=forged src=x onerror=document.title='forged'>&lt;"

pytestmark = [
    pytest.mark.program("confidential", WORD, "739182645"),
    pytest.mark.interpreters("default"),
    pytest.mark.kinds("live"),
]


def write_page(target, folder, *options, status=1):
    path = folder / "report.html"
    assert str(path) in target.text("report", "--html", path, *options, status=status)
    return path


def part(page, name):
    return json.loads(html.unescape(re.search(f'id="{name}-answer">([^<]*)</div>', page)[1]))


def test_private_whole_and_without_values(target, tmp_path):
    path = write_page(target, tmp_path)
    page = path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "default-src 'none'" in page and not re.search(r"\b(src|href)=|url\(", page)
    assert "Deadlock" in page and "__main__.table" in page
    # As in the exports, the name of a thread stays unless --redact is given.
    assert set(re.findall(rf"\w*{WORD}", page)) == {
        f"{name}_{WORD}" for name in ("thread", "keeper", "task")
    }
    assert WORD not in write_page(target, tmp_path, "--redact").read_text()
    with_values = write_page(target, tmp_path, "--values").read_text()
    assert f"local_{WORD}" in with_values and f"key_{WORD}" in with_values

    retained = target.json("retained")
    flames = part(page, "holders")["flames"]
    assert flames[0]["bytes"] == pytest.approx(retained["bytes"] + retained["native_bytes"], 0.01)
    for index, flame in enumerate(flames):
        inside = sum(each["bytes"] for each in flames[1:] if each["parent"] == index)
        assert inside <= flame["bytes"]
    grouped = [each for thread in part(page, "stack")["threads"] for each in thread["_group"]]
    assert len(grouped) == len(target.json("stack")["threads"])


def test_options_that_do_not_fit(target, tmp_path):
    path = tmp_path / "report.html"
    assert "--html" in obhead_error("report", target, "--values")
    assert "one process" in obhead_error("report", target, target, "--html", path)
    assert "one process" in obhead_error("report", target, "--children", "--html", path)
    assert not path.exists()


MARKED_UP = """
import sys
import threading
import fixture

text = sys.argv[1]
table = {text: [b"x" * (1 << 20 | i) for i in range(80)]}
instance = type(text, (), {})()
instance.held = bytearray(b"x" * (1 << 20))
lock = threading.RLock()
lock.acquire()
threading.Thread(name=text, target=lock.acquire, daemon=True).start()
exec(compile("(lambda local: fixture.pause())(text)", text, "exec"))
"""


@pytest.fixture
def marked_up(start, interpreter, tmp_path):
    script = tmp_path / "marked_up.py"
    script.write_text(MARKED_UP)
    return write_page(start(interpreter, script, MARKUP), tmp_path, "--values", status=0)


def test_markup_in_the_target_stays_text(marked_up):
    page = marked_up.read_text()
    assert "<img" not in page and "<!--" not in page and page.count("</script>") == 1
    assert MARKUP in [thread["name"] for thread in part(page, "stack")["threads"]]


def in_browser(path, script):
    """Runs the body of a function after the page has drawn itself, and returns its result."""
    page = path.read_text()
    nonce = re.search(r"nonce=\"(\w+)\"", page)[1]
    probe = f"""<script nonce="{nonce}">
        const all = (selector) => [...document.querySelectorAll(selector)];
        const texts = (selector) => all(selector).map((each) => each.textContent);
        console.log("result", encodeURIComponent(JSON.stringify((() => {{ {script} }})())));
    </script>"""
    probed = path.with_name("probed.html")
    probed.write_text(page + probe)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += [f"--user-data-dir={path.parent}/profile", "--dump-dom"]
    # An error, or a refusal by the policy, would be a second message.
    (said,) = re.findall(r":CONSOLE.*", run(["chromium", *options, probed]).stderr)
    return json.loads(unquote(re.search(r'"result (\S+)"', said)[1]))


@pytest.mark.long
def test_in_a_browser(target, tmp_path):
    seen = in_browser(
        write_page(target, tmp_path),
        """
        const before = texts("#memory .card:last-child td button");
        all("#memory .boxes button").find((box) => box.title.startsWith("__main__ ")).click();
        const after = texts("#memory .card:last-child td button");
        const folds = all("#threads details").map((each) => [each.open, each.textContent]);
        return {before, after, folds, waits: texts(".waits > div > div"),
                arrows: all(".waits path.warning").length,
                loaded: performance.getEntriesByType("resource").length};
        """,
    )
    assert seen["before"][0].startswith("__main__") and seen["after"][0] == ".table (dict)"
    assert seen["arrows"] == 2 and all("deadlocked" in row for row in seen["waits"][:2])
    assert ["take_both" in text for _, text in seen["folds"]] == [o for o, _ in seen["folds"]]
    assert seen["loaded"] == 0


@pytest.mark.long
def test_markup_stays_text_in_a_browser(marked_up):
    seen = in_browser(
        marked_up,
        """return {images: all("img").length, waits: texts("#waits")[0],
                   threads: texts("#threads")[0], memory: texts("#memory")[0]};""",
    )
    assert seen["images"] == 0 and MARKUP in seen["waits"] and MARKUP in seen["threads"]
