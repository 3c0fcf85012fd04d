"""Screenshots of a built site, to look at: python tests/browser/screenshot.py SITE OUT [PAGE[#ANCHOR]...]"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

DRAW_ALL = """() => Promise.all(
  [...document.querySelectorAll("figure.chart")].filter((f) => f.checkVisibility()).map((f) => f.chart.draw())
).then(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))))"""


def draw_all(page):
    """Draws every chart that is shown, in view or not."""
    page.wait_for_selector("html[data-ready]", state="attached")
    page.evaluate(DRAW_ALL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("pages", nargs="*", help="such as index or kernels#ID; by default all")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--width", type=int, default=1360)
    parser.add_argument("--height", type=int, default=2400, help="longer pages are cut here")
    options = parser.parse_args()
    names = options.pages or sorted(path.stem for path in options.site.glob("*.html") if path.stem != "report")
    scheme = "dark" if options.dark else "light"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": options.width, "height": 900}, color_scheme=scheme)
        page.on("console", lambda message: message.type in ("error", "warning") and print("console:", message.text))
        page.on("pageerror", lambda error: print("error:", error.stack))
        for name in names:
            stem, mark, anchor = name.partition("#")
            page.goto((options.site / f"{stem}.html").resolve().as_uri() + mark + anchor)
            draw_all(page)
            width, height = page.evaluate("[document.documentElement.scrollWidth, document.body.scrollHeight]")
            if width > options.width:
                print(f"{name}: {width} pixels wide")
            path = options.out / f"{name.replace('#', '-')}-{options.width}-{scheme}.png"
            clip = {"x": 0, "y": 0, "width": options.width, "height": min(height, options.height)}
            page.screenshot(path=path, full_page=True, clip=clip)
            print(path)
        browser.close()


if __name__ == "__main__":
    main()
