import shutil

import pytest

from tests.browser.driver import CHROMIUM, chromium, serve, watched_page


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def app(browser, tmp_path_factory):
    """One app on the demo scenes for all tests that do not mind each other's log rows."""
    with serve(tmp_path_factory.mktemp("app")) as app:
        yield app


@pytest.fixture(scope="package")
def real_app(browser, imported_home, tmp_path_factory):
    """The same on the real scenes."""
    home = shutil.copytree(imported_home, tmp_path_factory.mktemp("real") / "home")
    with serve(home) as app:
        yield app


@pytest.fixture
def new_visitor(browser):
    """Opens a tab with a browser profile of its own. The test fails on a console error or a request off loopback."""
    contexts, problems = [], []

    def open_tab(**options):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 900}, **options))
        return watched_page(contexts[-1], problems)

    yield open_tab
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(new_visitor):
    return new_visitor()
