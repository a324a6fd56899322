import os

import pytest

from tests.browser.driver import CHROMIUM, Server, Visitor, chromium

pytest.register_assert_rewrite("tests.browser.steps", "tests.browser.forms")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with chromium() as launched:
        yield launched


@pytest.fixture
def server(workspace_folder):
    with Server(workspace_folder) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def screen():
    """Width, height and theme. A test may give its own as a parameter."""
    return 1280, 1300, "light"


@pytest.fixture
def visitor(browser, server, screen, tmp_path):
    width, height, theme = screen
    tab = Visitor(
        browser, server.url, viewport={"width": width, "height": height}, color_scheme=theme
    )
    yield tab
    tab.page.screenshot(path=tmp_path / "last.png")  # to look at after a failure
    assert (tab.outside_requests, tab.script_errors) == ([], [])
    tab.page.context.close()
