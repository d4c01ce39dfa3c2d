"""Times the console's pages in Chromium, from the request until their content is in sight."""

import shutil
import time
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import sync_playwright

RUN = "/runs/cost@0001"
BROWSER_START_SECONDS = 3
# Gives a name as soon as the Judge page asks for one.
START_JUDGING = """async () => {
  const form = document.querySelector("#who");
  form.rater.value = "benchmark";
  form.requestSubmit();
}"""


def pages(other_metric: str) -> dict[str, tuple[str, str]]:
    """Returns each page's address, and the selector of its content."""
    return {
        "Jobs": ("/", ".badge"),
        "The job": ("/jobs/cost", ".runs"),
        "Editing it": ("/new?job=cost", "#check .fine"),
        "Verdict": (RUN, ".verdict"),
        "Verdict by another metric": (f"{RUN}?metric={other_metric}", ".verdict"),
        "Settings, sorted by a metric": (
            f"{RUN}/settings?column=3&page=20",
            "#settings",
        ),
        "Two settings compared": (f"{RUN}/compare?a=7&b=3777", ".verdict"),
        "All queries": (f"{RUN}/queries", "#summary"),
        "One query": (f"{RUN}/query?a=7&b=3777&query=q500", ".hit"),
        "Playground": (f"{RUN}/playground", ".hit"),
        "Judge, until the first card": (f"{RUN}/judge", "#card"),
    }


def wait_for_overviews(console: str, metrics: list[str]) -> None:
    """A report waits for the overview that the server works out once a run has ended."""
    for metric in metrics:
        build_opener(ProxyHandler({})).open(
            f"{console}{RUN}/report.html?metric={metric}"
        ).close()


def seconds_to_show(url: str, content: str) -> list[float]:
    """Opens a page twice."""
    times = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium")
        ).new_page()
        # A browser that has just started is still busy with itself, and takes a core from the server.
        time.sleep(BROWSER_START_SECONDS)
        for _ in range(2):
            start = time.perf_counter()
            page.goto(url)
            if url.endswith("/judge"):
                page.evaluate(START_JUDGING)
            page.wait_for_function(
                "(it) => document.querySelector(it)?.checkVisibility()",
                arg=content,
                timeout=0,
            )
            times.append(time.perf_counter() - start)
    return times
