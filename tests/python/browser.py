"""A page in headless Chromium that can reach one address and nothing else."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import ConsoleMessage, Dialog, Page, Route, sync_playwright


@contextmanager
def watched_page(
    url: str,
    agrees_to: str | None = None,
    also: str | None = None,
    on_dialog: Callable[[Dialog], None] | None = None,
) -> Iterator[tuple[Page, list[str]]]:
    """Opens `url`. The list grows by each error, dialog and request for anything not under it.

    A dialog that starts with `agrees_to` is accepted instead, and so is a request under `also`.
    `on_dialog` answers all dialogs in its own way.
    """
    problems: list[str] = []

    def on_request(route: Route) -> None:
        if route.request.url.startswith((url, also or url)):
            route.continue_()
        else:
            problems.append(f"request: {route.request.url}")
            route.abort()

    def on_message(message: ConsoleMessage) -> None:
        if message.type in ("error", "warning"):
            problems.append(f"console: {message.text}")

    def answer_dialog(dialog: Dialog) -> None:
        if agrees_to and dialog.message.startswith(agrees_to):
            return dialog.accept()
        problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            # Routing sees the page's requests; this stops the browser's own too.
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        # A proxy of the tests has a certificate that it has signed itself.
        page = browser.new_context(ignore_https_errors=True).new_page()
        page.context.route("**/*", on_request)
        page.on("console", on_message)
        page.on("dialog", on_dialog or answer_dialog)
        page.on("pageerror", lambda error: problems.append(f"error: {error}"))
        page.goto(url)
        yield page, problems
        browser.close()
