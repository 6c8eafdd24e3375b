"""A real `stsg app` process and a real Chromium, for the browser tests and the browser benchmark."""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
TIMEOUT_MS = 30_000
expect.set_options(timeout=TIMEOUT_MS)
# Without a graphics card, a scene's first draw takes seconds. With this script, a page draws only once it is looked at.
DRAW_ON_DEMAND = """
for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
    const draw = WebGL2RenderingContext.prototype[name];
    WebGL2RenderingContext.prototype[name] = function (...values) {
        if (window.lookedAt) draw.apply(this, values);
    };
}"""


@dataclass
class App:
    url: str
    home: Path
    output: Path
    process: subprocess.Popen

    def link(self, page="", **state):
        return f"{self.url}/{page}?{urlencode(state)}".rstrip("?")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(home, *options, **environment):
    """`stsg app` on loopback, with no real key and with SDK addresses that stay on this machine."""
    port = free_port()
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "ANTHROPIC_", "DEEPSEEK_"))}
    addresses = {"OPENAI_BASE_URL": "http://127.0.0.1:9/v1", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}
    command = [Path(sys.executable).with_name("stsg"), "app", "--port", str(port), "--address", "127.0.0.1", *options]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w") as output:
        variables = inherited | addresses | environment | {"STSG_HOME": str(home)}
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
        try:
            while not _listening(port):
                assert process.poll() is None, Path(output.name).read_text()
                time.sleep(0.02)
            yield App(f"http://127.0.0.1:{port}", Path(home), Path(output.name), process)
        finally:
            process.kill()
            process.wait()


def _listening(port):
    # `stsg app` itself holds the port for an instant, to check it: only an HTTP reply means that the server is up.
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
            connection.sendall(b"GET /_stcore/health HTTP/1.0\r\n\r\n")
            return b"200" in connection.recv(16)
    except OSError:
        return False


@contextmanager
def chromium():
    arguments = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        yield browser
        browser.close()


def watched_page(context, problems):
    """A tab that notes every console error, and every request that tries to leave loopback."""

    def on_console(message):
        # At a link such as /runs, Streamlit first tries /runs/_stcore/ to learn where it is mounted.
        probing = urlsplit(message.location["url"]).path.count("/") == 3 and "/_stcore/" in message.location["url"]
        # It drops an image as soon as the page has moved on, which may be before the browser has fetched it.
        outdated = urlsplit(message.location["url"]).path.startswith("/media/")
        if message.type == "error" and not ((probing or outdated) and "404" in message.text):
            problems.append(f"console: {message.text} at {message.location['url']}")

    def on_request(request):
        if urlsplit(request.url).scheme not in ("data", "blob") and urlsplit(request.url).hostname != "127.0.0.1":
            problems.append(f"request: {request.url}")

    page = context.new_page()
    page.set_default_timeout(TIMEOUT_MS)
    page.on("console", on_console)
    page.on("pageerror", lambda error: problems.append(f"exception: {error}"))
    page.on("request", on_request)
    page.on("websocket", on_request)
    return page


def leave(page):
    """Before its server stops, or the page would report that."""
    page.goto("about:blank")
    page.emulate_media(color_scheme="light")


def settle(page):
    """Wait until the page's script has finished, and check that it did not raise."""
    page.locator(".heading").first.wait_for()
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    assert page.get_by_test_id("stException").count() == 0
    assert not re.search(r"\s--[a-z]|`stsg ", page.locator("body").inner_text()), "A message names the command line."


def state(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def choose(page, label, option):
    """Pick an option of a select box by typing it."""
    box = page.get_by_role("combobox", name=label)
    for tries_left in reversed(range(6)):
        box.click()
        box.fill(option)
        try:
            return page.get_by_role("option", name=option).first.click(timeout=5000)
        except BrowserTimeout:
            # The list closes when the page moves under it, as while a section of a dialog unfolds.
            if not tries_left:
                raise


def scene_canvas(page):
    canvas = page.get_by_test_id("stDeckGlJsonChart").locator("canvas").first
    canvas.wait_for()
    if page.evaluate("!window.lookedAt && (window.lookedAt = true)"):
        # A canvas is drawn again when its size changes.
        page.add_style_tag(content=".stDeckGlJsonChart { border-right-width: 2px !important }")
    return canvas


def hover_until(page, x_px, y_px, tooltip):
    """Hover this far right of and above the middle of the scene until the tooltip shows; deck.gl draws late."""
    box, tip = scene_canvas(page).bounding_box(), page.locator(".deck-tooltip")
    for attempt in range(TIMEOUT_MS // 250):
        page.mouse.move(box["x"] + box["width"] / 2 + x_px + attempt % 2, box["y"] + box["height"] / 2 - y_px)
        page.wait_for_timeout(250)
        if tip.is_visible() and tip.inner_text().startswith(tooltip):
            return tip
    raise AssertionError(f"No tooltip {tooltip!r} at {x_px:.0f}, {y_px:.0f}")


def click_row(page, key, row):
    """Streamlit draws tables on a canvas, so this clicks where the row's first cell is."""
    table = page.locator(f".st-key-{key}")
    table.locator(f'[aria-rowindex="{row + 2}"] td').first.wait_for(state="attached")
    settle(page)
    table.locator(".dvn-scroller").click(position={"x": 30, "y": 33 * (row + 1.5)}, delay=50)


def open_row(page, key, row):
    """Click a row that leads to another page. A click is lost if the table is drawn anew just then, as a run ends."""
    before = urlsplit(page.url).path
    for tries_left in reversed(range(3)):
        click_row(page, key, row)
        try:
            return page.wait_for_url(lambda url: urlsplit(url).path != before, timeout=10_000)
        except BrowserTimeout:
            if not tries_left:
                raise


def shows_colour(page, rgb, patience_ms=TIMEOUT_MS):
    """Wait until the scene has pixels of this colour."""
    for _ in range(1 + patience_ms // 500):
        pixels = np.asarray(Image.open(io.BytesIO(scene_canvas(page).screenshot())).convert("RGB"), dtype=int)
        if (np.abs(pixels - rgb).max(axis=-1) < 12).sum() > 20:
            return True
        page.wait_for_timeout(500)
    return False


def download(page, label):
    """The text of a file of the Export menu."""
    settle(page)
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as file:
        page.get_by_role("button", name=label, exact=True).click()
    page.keyboard.press("Escape")
    return file.value.path().read_text("utf-8-sig")


def ask(page, question):
    page.get_by_role("textbox", name="Question").fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()
