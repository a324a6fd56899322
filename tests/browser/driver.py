"""A real server and a real Chromium, for the browser tests and the dashboard benchmark."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, FrameLocator, Page, expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
COMMAND = [shutil.which("spatialfair", path=str(Path(sys.executable).parent)) or "spatialfair"]
PATIENCE_MS = 1000 * int(os.environ.get("BROWSER_PATIENCE_SECONDS", "60"))

_CLIPPED = """main => [...main.querySelectorAll("p, h1, h3, label, button, input")]
  .filter(e => e.checkVisibility() && e.clientWidth > 2 && e.scrollWidth > e.clientWidth + 2)
  .filter(e => !e.closest("[class*=st-key-saved-]")) // its full text is in a caption
  .map(e => e.value || e.textContent).filter(Boolean)"""

expect.set_options(timeout=PATIENCE_MS)


class Server:
    def __init__(
        self, workspace: Path, env: dict[str, str] | None = None, host: str = "127.0.0.1"
    ) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.workspace, self.url = workspace, f"http://127.0.0.1:{self.port}/"
        self.log = workspace.with_suffix(".log")
        self._options = ["--no-browser", "--host", host, "--port", str(self.port)]
        self._env = os.environ | (env or {})
        self.log.write_text("")
        self._start()

    @property
    def printed_link(self) -> str:
        """As it is reached through loopback."""
        link = urlsplit(re.findall(r"SpatialFair is at (\S+)", self.log.read_text())[-1])
        return link._replace(netloc=f"127.0.0.1:{link.port}").geturl()

    def restart(self) -> None:
        self.interrupt()
        self._start()

    def _start(self) -> None:
        command = [*COMMAND, *self._options, "--workspace", str(self.workspace)]
        starts = self.log.read_text().count("SpatialFair is at")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.workspace.parent, env=self._env, stdout=log, stderr=log
            )
        for _ in range(PATIENCE_MS // 50):
            with socket.socket() as client:
                announced = self.log.read_text().count("SpatialFair is at") > starts
                if announced and not client.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.05)
        self.process.kill()
        raise TimeoutError(self.log.read_text())

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupt()

    def interrupt(self) -> int:
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser
        browser.close()


class Visitor:
    """One browser tab. Requests that would leave the machine are blocked and listed."""

    def __init__(self, browser: Browser, url: str, height: int = 1000, **options: Any) -> None:
        options.setdefault("viewport", {"width": 1280, "height": height})
        self.page: Page = browser.new_context(**options).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.outside_requests: list[str] = []
        self.script_errors: list[str] = []
        self.page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", self._block)
        self.page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        self.page.goto(url)

    def _block(self, route: Any) -> None:
        self.outside_requests.append(route.request.url)
        route.abort()

    def settle(self) -> None:
        """Wait until the page's script has run."""
        self.page.wait_for_timeout(200)
        expect(self.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )

    def open(self, title: str) -> None:
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
        expect(self.page.get_by_role("heading", name=title, level=1)).to_be_visible()

    def view(self, name: str) -> None:
        self.page.get_by_role("radiogroup").get_by_text(name, exact=True).click()
        self.settle()

    def press(self, label: str) -> None:
        self.page.get_by_role("button", name=label, exact=True).click()

    def choose(self, label: str, option: str) -> None:
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.click()
        box.fill(option[:40])
        self.page.get_by_role("option", name=option, exact=True).click()
        box.blur()
        self.settle()

    def type(self, label: str, text: str) -> None:
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        field.blur()
        self.settle()

    def upload(self, index: int, *paths: Path) -> None:
        """Wait until the files have arrived: no script runs meanwhile, so `settle` cannot tell."""
        self.settle()
        uploader = self.page.get_by_test_id("stFileUploader").nth(index)
        with self.page.expect_response(lambda reply: reply.request.method == "PUT"):
            uploader.locator("input[type=file]").set_input_files(paths)
        expect(self.page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
        self.settle()

    def sees(self, text: Any) -> None:
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def finding(self) -> str:
        self.settle()
        return self.page.locator(".st-key-finding").inner_text()

    def download(self, label: str, folder: Path) -> Path:
        with self.page.expect_download() as download:
            self.press(label)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def clipped(self) -> list[str]:
        """Text that is cut off at the side."""
        self.settle()
        return self.page.get_by_test_id("stMain").evaluate(_CLIPPED)

    def map(self, index: int = 0) -> FrameLocator:
        return self.page.locator("iframe").nth(index).content_frame

    def on_map(self, index: int, script: str) -> Any:
        return self.map(index).locator("#map_div.leaflet-container").evaluate(f"() => {script}")

    def fills(self, index: int = 0) -> list[str]:
        shapes = self.map(index).locator(".leaflet-partitions-pane path")
        expect(shapes.first).to_be_attached()
        return shapes.evaluate_all("paths => paths.map(path => path.getAttribute('fill'))")

    def point(self, x: float, y: float, index: int = 0) -> tuple[float, float]:
        """The screen position of a point given as shares of the scene's picture."""
        box = self.map(index).locator(".leaflet-image-layer").first.bounding_box()
        assert box
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def click_map(self, x: float, y: float, index: int = 0) -> None:
        self.page.mouse.move(*self.point(x, y, index), steps=3)
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_timeout(300)

    def drag(self, start: tuple[float, float], end: tuple[float, float], index: int = 0) -> None:
        self.page.mouse.move(*self.point(*start, index))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(*end, index), steps=6)
        self.page.mouse.up()
