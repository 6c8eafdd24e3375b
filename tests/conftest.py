import os
import sys

import pytest

from testkit.real_data import DATA


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty user folder, no real keys, and SDK addresses that stay on this machine."""
    monkeypatch.setenv("STSG_HOME", str(tmp_path / "home"))
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_", "DEEPSEEK_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    # Streamlit's test runner leaves a page here, which a process spawned by a later test would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return tmp_path / "home"


@pytest.fixture(scope="session")
def data():
    if not (DATA / "nuscenes").is_dir():
        pytest.skip("needs the real test data: set STSG_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def imported_home(data, tmp_path_factory):
    """A user folder with the real nuScenes scenes imported. Tests that write use `real_home`."""
    import stsg

    folder = tmp_path_factory.mktemp("imported")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STSG_HOME", str(folder))
        stsg.import_data(data / "nuscenes")
    return folder


@pytest.fixture
def real_home(home, imported_home):
    import shutil

    shutil.copytree(imported_home, home, dirs_exist_ok=True)
    return home


@pytest.fixture(scope="session")
def real_scenes(imported_home):
    """The real scenes by name."""
    from stsg.library.catalog import Catalog

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STSG_HOME", str(imported_home))
        catalog = Catalog()
        return {info.name: catalog.open(info.name) for info in catalog.scenes() if not info.simulated}


def pytest_collection_modifyitems(items):
    """The docs' examples take minutes. Left for last, they would keep one worker busy while the other has finished."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A free worker takes the next file, so that none is handed many slow tests at once and no server starts twice."""
    from xdist.scheduler import LoadFileScheduling

    class ByFile(LoadFileScheduling):
        def _split_scope(self, nodeid):
            # The browser tests share one Chromium and two apps.
            return "browser" if nodeid.startswith("tests/browser/") else super()._split_scope(nodeid)

    # Its own order is by the number of tests, which would leave the few slow ones for last.
    config.option.loadscopereorder = False
    return ByFile(config, log) if config.option.dist == "load" else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI sets this where it has the real data, so that a missing tool cannot hide a test."""
    report = yield
    if report.skipped and os.environ.get("STSG_TEST_SKIP_NOTHING") and not item.get_closest_marker("vendor"):
        report.outcome = "failed"
    return report
