"""Takes Chromium through the console of an empty server: console_journey.py SETUP.json"""

import json
import re
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from browser import watched_page
from console_support import press, settle
from playwright.sync_api import expect

setup_file = Path(sys.argv[1])
setup = json.loads(setup_file.read_text())
JOB = """{
  jobName: "boosts"
  url: "SERVICE/select"
  engine: "solr"
  auth: { bearer: "${SEARCH_TOKEN}" }
  judgements: "judgements.csv"
  params: { q: "{{query}}", title: "{{title}}", body: "{{body}}" }
  grid: { title: [0, 1, 2, 4, 8], body: [0.5, 1, 2, 4] }
  baseline: { title: 1, body: 1 }
  metrics: ["nDCG@10", "RR"]
  batchSize: 20
  timeouts: { element: "10m" }
}""".replace("SERVICE", setup["service"])


def sign_in(page):
    page.get_by_label("API token").fill("wrong")
    press(page, "button", "Sign in")
    expect(page.get_by_role("alert")).to_have_text("That is not this server's token.")
    page.get_by_label("API token").fill(setup["token"])
    press(page, "button", "Sign in")
    expect(page.get_by_text("No job has run here yet")).to_be_visible()


def fill_in(page):
    page.get_by_label("Judgements, if").set_input_files(
        setup_file.parent / "ratings.csv"
    )
    page.get_by_label("SEARCH_TOKEN").fill(setup["secret"])
    expect(page.locator("#check")).to_contain_text("30 queries × 20 settings")


def create(page):
    press(page, "link", "Create your first job")
    editor = page.get_by_label("The job", exact=True)
    expect(editor).to_have_value(re.compile("jobName"))
    settle(page)
    expect(page.locator("#check")).to_contain_text("paste a search request")
    editor.fill(JOB.replace("metrics:", "metrix:"))
    expect(page.locator("#check")).to_contain_text("did you mean metrics?")
    expect(page.locator("#lines .marked")).to_have_text("10")
    editor.fill(JOB)
    page.get_by_label("Judgements, if").set_input_files(
        setup_file.parent / "ratings.csv"
    )
    expect(page.locator("#check")).to_contain_text("fill in the field SEARCH_TOKEN")
    fill_in(page)
    expect(editor).to_have_value(re.compile('judgements: "ratings.csv"'))
    press(page, "button", "Try one request")
    expect(page.locator("#check")).to_contain_text("10 hits")
    page.get_by_text("Keep it as a template").click()
    page.get_by_label("Template name").fill("shop")
    press(page, "button", "Save as a template")
    expect(page.locator("#check")).to_contain_text("The template is saved")
    press(page, "button", "Start", exact=True)


def watch(page):
    expect(page.get_by_text("Best so far:").locator("..")).to_contain_text("title=")
    build_opener(ProxyHandler({})).open(f"{setup['service']}/release").close()
    expect(page.locator(".verdict")).to_contain_text("Use title=4 body=2")
    with page.expect_download() as download:
        press(page, "link", "Every score as CSV")
    assert len(download.value.path().read_text().splitlines()) == 601
    with page.expect_download() as download:
        press(page, "link", "This report")
    assert "Use title=4 body=2" in download.value.path().read_text()


def compare(page):
    press(page, "link", "Settings")
    press(page, "link", "title")
    press(page, "link", "title ▲")
    expect(page.get_by_role("link", name="title ▼")).to_be_visible()
    expect(page.locator("tr").nth(1).locator("td").nth(3)).to_have_text("8")
    page.get_by_label("title=0 body=0.5 as A").check()
    press(page, "button", "Compare A with B")
    expect(page.locator(".verdict")).to_contain_text(
        re.compile(
            r"significantly better\..*A: title=0 body=0\.5 in .*B: title=4 body=2"
        )
    )
    press(page, "link", "All queries")
    page.get_by_label("Find").fill(setup["query"])
    page.keyboard.press("Enter")
    expect(page.locator("tbody a")).to_have_count(1)
    press(page, "link", setup["query"])
    expect(page.get_by_role("heading", level=2).first).to_have_text(setup["query"])
    expect(page.locator("[data-id=wanted] .rank")).to_have_text(["7", "1"])
    expect(page.locator("[data-id=wanted] .mark")).to_have_text(["grade 3"] * 2)
    press(page, "link", "All queries")
    press(page, "link", "lamp 1")
    expect(page.locator(".hit .grade").first).to_be_visible()


def cancel(page):
    press(page, "link", "New job")
    settle(page)
    page.get_by_label("Begin with").select_option("shop")
    editor = page.get_by_label("The job", exact=True)
    expect(editor).to_have_value(re.compile("ratings.csv"))
    editor.fill(JOB.replace("boosts", "endless").replace("/select", "/endless"))
    fill_in(page)
    press(page, "button", "Start", exact=True)
    expect(page.get_by_text("Best so far:").locator("..")).to_contain_text("title=")
    press(page, "link", "Jobs")
    expect(page.locator(".card")).to_contain_text("HTTP_400")
    press(page, "button", "Cancel endless")
    expect(page.get_by_role("row", name="endless@0001")).to_contain_text("cancelled")
    expect(page.get_by_role("row", name="boosts@0001")).to_contain_text(
        "title=4 body=2"
    )
    press(page, "link", "endless@0001")
    expect(page.get_by_text("This run has not come to its end")).to_be_visible()
    press(page, "button", "Sign out")
    page.wait_for_url("**/sign-in")
    page.goto(setup["console"])
    expect(page.get_by_label("API token")).to_be_visible()


expect.set_options(timeout=60_000)
with watched_page(setup["console"], agrees_to="Cancel endless") as (page, problems):
    for step in [sign_in, create, watch, compare, cancel]:
        step(page)
# Chromium logs each answer that refuses something: the wrong token, and the drafts that were not ready.
json.dump([it for it in problems if not re.search("status of 40[01]", it)], sys.stdout)
