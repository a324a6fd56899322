import sys

import pytest

import spatialfair_core as sf
from tests.support.rasters import write_land


@pytest.fixture(autouse=True)
def workspace_folder(tmp_path, monkeypatch):
    """No test touches the real workspace."""
    monkeypatch.setenv("SPATIALFAIR_WORKSPACE", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture(scope="session")
def land_files(tmp_path_factory):
    return write_land(tmp_path_factory.mktemp("land"))


@pytest.fixture(scope="session")
def land(land_files):
    return sf.load_scene(*land_files)


@pytest.fixture(scope="session")
def fair_run(land, tmp_path_factory):
    settings = sf.Settings(effort=0.3, alpha=0.03)
    return sf.train(land, tmp_path_factory.mktemp("fair"), settings, protect=["1x4", "2x2"])


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """AppTest leaves its script as __main__, which spawned workers would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def steered_run(land, tmp_path_factory):
    """It is split by pixels, where `fair_run` has blocks."""
    settings = sf.Settings(method="steer", effort=0.3, alpha=0.03)
    return sf.train(land, tmp_path_factory.mktemp("steered"), settings, protect=["1x4", "2x2"])
