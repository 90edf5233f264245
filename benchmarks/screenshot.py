"""Picture the first screen of a report in Chromium, as the README shows it.

python benchmarks/screenshot.py out/report.html docs/images/report.png
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("page", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(arguments.page.resolve().as_uri())
        page.wait_for_selector("body.ready")
        page.screenshot(path=arguments.picture)


if __name__ == "__main__":
    main()
