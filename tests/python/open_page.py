"""Opens an HTML file in Chromium, and prints its problems and content as JSON.

With RUFOUS_TEST_SCREENSHOTS set to a folder, it leaves a picture of the page there.
"""

import json
import os
import sys
from pathlib import Path

from browser import watched_page

if __name__ == "__main__":
    file = Path(sys.argv[1])
    with watched_page(file.as_uri()) as (page, problems):
        if folder := os.environ.get("RUFOUS_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{file.stem}.png"), full_page=True)
        found = {
            "text": page.inner_text("body"),
            "cells": page.locator("td, th").all_text_contents(),
            "tags": page.locator("*").evaluate_all("all => all.map(e => e.localName)"),
        }
    json.dump(found | {"problems": problems}, sys.stdout)
