import os

import pytest

from tests.browser.driver import CHROMIUM, Server, Visitor, chromium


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
def visitor(browser, server, tmp_path):
    tab = Visitor(browser, server.url, height=1300)
    yield tab
    tab.page.screenshot(path=tmp_path / "last.png")  # to look at after a failure
    assert (tab.outside_requests, tab.script_errors) == ([], [])
    tab.page.context.close()
