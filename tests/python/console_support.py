"""What the console's browser tests share: a server, a search service, and the audit of a page."""

import json
import os
import re
import subprocess
import threading
import time
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

expect.set_options(timeout=60_000)
PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4" cx="4" cy="4" fill="#c84"/></svg>'
CUT_OFF_TABLES = """[...document.querySelectorAll(".scroll:not(:has(.heat))")]
    .filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.innerText.slice(0, 60))"""


class Server:
    """`rufous serve`, which keeps its port and its store when it is killed and started again."""

    def __init__(self, rufous, folder, token="", options=()):
        self.rufous, self.folder, self.token, self.options = (
            rufous,
            folder,
            token,
            options,
        )
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [
                self.rufous,
                "serve",
                "--api",
                self.url.removeprefix("http://"),
                "--out",
                "out",
                *self.options,
            ],
            cwd=self.folder,
            env=os.environ | {"RUFOUS_API_TOKEN": self.token},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdout
        self.url = json.loads(self.process.stdout.readline())["api"]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stored_bytes(self):
        return b"".join(
            it.read_bytes()
            for it in Path(self.folder, "out").rglob("*")
            if it.is_file()
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Shop(ThreadingHTTPServer):
    """A service like Solr. `title` lifts the document `wanted`, but for queries with "desk" it sinks it."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ShopHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        # From this request on, answers wait for `released`.
        self.held_from = None
        self.released = threading.Event()
        self.failing_query = None
        self.secret = None
        self.is_broken = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def ranking(self, params):
        query, boost = params.get("q", ""), round(float(params.get("title", 1)))
        rank = (
            1 + boost if "desk" in query else 7 - boost - zlib.crc32(query.encode()) % 2
        )
        ids = [f"d{number}" for number in range(1, 10)]
        ids.insert(9 if self.is_broken else min(max(rank, 0), 9), "wanted")
        return ids

    def handle_error(self, *_):
        """A caller that was killed is no news."""

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


class ShopHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Shop

    def do_GET(self):
        shop, address = self.server, urlsplit(self.path)
        if address.path == "/picture":
            return self.answer(200, PICTURE, "image/svg+xml")
        params = dict(parse_qsl(address.query))
        shop.requests.append((time.monotonic(), params))
        if shop.held_from is not None and len(shop.requests) > shop.held_from:
            shop.released.wait()
        if shop.secret and self.headers["Authorization"] != f"Bearer {shop.secret}":
            return self.answer(401, b"who are you?")
        if params.get("q") == shop.failing_query:
            return self.answer(400, b"undefined field <body>")
        documents = [
            {
                "id": id,
                "name": f"<b>Oak</b> {id} "
                + (
                    "Donaudampfschifffahrtsgesellschaft" * 3
                    if id == "d2"
                    else "side table"
                ),
                "about": "Solid wood, oiled by hand. </p><script>alert(1)</script> "
                * 3,
                "photo": f"{shop.url}/picture",
            }
            for id in shop.ranking(params)
        ]
        self.answer(200, json.dumps({"response": {"docs": documents}}).encode())

    def answer(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def press(page, role, name, exact=False):
    """By the keyboard alone: Tab until it has the focus, then Enter."""
    target = page.get_by_role(role, name=name, exact=exact).first
    target.wait_for()
    for _ in range(400):
        if target.evaluate("it => it === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def settle(page):
    """Waits until the page that sets a job up has the answer to its last step."""
    expect(page.locator("#setup")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#check")).not_to_contain_text("Checking")


@contextmanager
def next_page(page):
    with page.expect_event("load"):
        yield


def check_wording(page):
    """Nothing outside a block of code names a command or a flag, or has a backtick."""
    text = page.evaluate(
        """() => {
            const body = document.body.cloneNode(true);
            for (const it of body.querySelectorAll("pre, textarea, script, style, [hidden]")) it.remove();
            return body.textContent;
        }"""
    )
    found = re.search(
        r".{0,60}(`|\s--[a-z]|\bexport [A-Z]|\brufous [a-z]).{0,60}", text
    )
    assert not found, found


def audit(page, name):
    """Looks at a page on a phone and on a desk, in light and dark. Returns what is wrong.

    With RUFOUS_TEST_SCREENSHOTS set to a folder, it leaves a picture of each look there.
    """
    check_wording(page)
    page.evaluate(Path(os.environ["RUFOUS_TEST_AXE"]).read_text())
    faults = []
    for width, scheme in [
        (390, "light"),
        (390, "dark"),
        (1280, "dark"),
        (1280, "light"),
    ]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        look = f"{name}-{width}-{scheme}"
        if folder := os.environ.get("RUFOUS_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{look}.png"), full_page=True)
        if (own := page.evaluate("document.documentElement.scrollWidth")) > width:
            faults.append(f"{look}: {own} px wide")
        for table in page.evaluate(CUT_OFF_TABLES):
            faults.append(f"{look}: this table is cut off: {table}")
        for fault in page.evaluate(
            "axe.run({ preload: false, resultTypes: ['violations'] }).then((it) => it.violations)"
        ):
            if fault["impact"] in ("serious", "critical"):
                faults.append(
                    f"{look}: {fault['id']} at {fault['nodes'][0]['html'][:200]}"
                )
    unreachable = page.evaluate(
        """() => [...document.querySelectorAll("a, button, input, select, textarea, summary")]
            .filter((it) => it.checkVisibility() && !it.disabled && it.tabIndex < 0).map((it) => it.outerHTML)"""
    )
    return faults + [f"{name}: Tab does not reach {it}" for it in unreachable]
