"""One browser test's world: an empty server, a shop to search, and a page."""

import base64
import json
import re
import sys
import tempfile
import traceback
from pathlib import Path
from urllib.parse import quote

from browser import watched_page
from console_support import Server, Shop, settle
from playwright.sync_api import expect

QUERIES = [f"lamp {number}" for number in range(1, 9)] + ["oak desk", "ÉTÉ sofa"]


def ratings(queries=QUERIES, wanted="wanted"):
    rows = (
        f'"{it}",{wanted},3\n"{it}",d2,1\n"{it}",d3,0\n"{it}",nowhere,2\n'
        for it in queries
    )
    return "query,docid,rating\n" + "".join(rows)


class Scenario:
    def __init__(self, page, server, shop, folder):
        self.page, self.server, self.shop, self.folder = page, server, shop, folder
        # The questions that the page has asked, and the answer that they get.
        self.questions = []
        self.agrees = True

    def job(self, **fields):
        """Returns a job's text. A field that is None is left out."""
        job = {
            "jobName": "shop",
            "url": f"{self.shop.url}/select",
            "engine": "solr",
            "judgements": "j.csv",
            "params": {"q": "{{query}}", "title": "{{title}}"},
            "grid": {"title": [1, 2, 4]},
            "baseline": {"title": 1},
            "show": {"title": "name", "text": "about", "image": "photo"},
            "metrics": ["nDCG@10", "Empty"],
        } | fields
        return json.dumps(
            {name: it for name, it in job.items() if it is not None},
            indent=1,
            ensure_ascii=False,
        )

    def open(self, path):
        return self.page.goto(self.server.url + path)

    def api(self, path, **body):
        headers = {"Authorization": f"Bearer {self.server.token}"}
        response = self.page.request.fetch(
            f"{self.server.url}/api/v1/{path}",
            method="POST" if body else "GET",
            data=body or None,
            headers=headers,
        )
        assert response.ok, response.text()
        return response.json()

    def submit(self, files=None, variables=None, **fields):
        """Starts a job through the API, and returns its run's page."""
        files = {"j.csv": ratings()} | (files or {})
        encoded = {
            name: base64.b64encode(it.encode()).decode() for name, it in files.items()
        }
        return "/runs/" + quote(
            self.api(
                "jobs", job=self.job(**fields), files=encoded, variables=variables or {}
            )["id"]
        )

    def run(self, **how):
        """Runs a job to its end, and stays on its verdict."""
        path = self.submit(**how)
        self.open(path)
        self.wait_for_end()
        return path

    def wait_for_end(self, status=""):
        expect(self.page.locator("main > .note .badge")).to_contain_text(status)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)
        return path

    def type_job(self, text):
        settle(self.page)
        self.editor.fill(text)
        settle(self.page)

    def upload(self, label, name, content):
        self.page.get_by_label(label).set_input_files(self.write(name, content))
        settle(self.page)

    def draft(self, **fields):
        self.open("/new")
        self.type_job(self.job(**fields))
        self.upload("Judgements, if you have", "j.csv", ratings())

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.click()

    def sign_in(self):
        self.page.get_by_label("API token").fill(self.server.token)
        self.click("Sign in")
        expect(self.page.get_by_role("button", name="Sign out")).to_be_visible()

    @property
    def editor(self):
        return self.page.get_by_label("The job", exact=True)

    def on_dialog(self, dialog):
        self.questions.append(dialog.message)
        if self.agrees:
            dialog.accept()
        else:
            dialog.dismiss()


def run_all(module):
    """Runs a module's `test_` functions, and prints how many there are and those that fail.

    The argument is a JSON file with the binary's path, and perhaps `only`, a pattern for their names.
    """
    setup = json.loads(Path(sys.argv[1]).read_text())
    tests = {
        name: it
        for name, it in module.items()
        if name.startswith("test_") and re.search(setup.get("only", ""), name)
    }
    failures = {}
    for name, test in tests.items():
        try:
            run_one(setup["rufous"], test)
        except Exception:  # noqa: BLE001
            failures[name] = traceback.format_exc()
    json.dump({"ran": len(tests), "failures": failures}, sys.stdout)


def run_one(rufous, test):
    token = "the token" if "signing" in test.__name__ else ""
    with (
        tempfile.TemporaryDirectory() as folder,
        Shop() as shop,
        Server(rufous, folder, token) as server,
        watched_page(
            server.url, also=shop.url, on_dialog=lambda it: scenario.on_dialog(it)
        ) as (page, problems),
    ):
        scenario = Scenario(page, server, shop, Path(folder))
        test(scenario)
        # Chromium logs each answer that refuses something, and each call to a server that is away.
        unexpected = [it for it in problems if "Failed to load resource" not in it]
        assert not unexpected, unexpected
