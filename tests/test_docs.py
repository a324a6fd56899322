"""The manual's examples run, in order, in a folder that holds the files they name."""

import re
import shlex

import pytest
from typer.testing import CliRunner

import spatialfair_core as sf
from spatialfair_core.cli import app
from spatialfair_core.districts import gerrymander
from spatialfair_core.locations import APP_ROOT
from spatialfair_core.training import base_model, task
from spatialfair_core.training.methods import METHODS
from spatialfair_core.training.task import CHECKPOINTS
from tests.support.borrowers import borrowers
from tests.support.rasters import write_land

PAGES = [APP_ROOT / "README.md", *(APP_ROOT / "docs").glob("*.md")]


@pytest.fixture
def examples(tmp_path, monkeypatch):
    write_land(tmp_path)[1].rename(tmp_path / "labels.tif")
    borrowers().to_csv(tmp_path / "people.csv", index=False)
    monkeypatch.setattr(gerrymander, "SEARCH_STEPS", 20)
    monkeypatch.setattr(gerrymander, "NEUTRAL_PLANS", 300)
    monkeypatch.setattr(base_model, "MAX_STEPS", 200)
    monkeypatch.setattr(task, "MIN_STEPS", 200)
    monkeypatch.chdir(tmp_path)
    return lambda page, language: re.findall(
        rf"```{language}\n(.*?)```", (APP_ROOT / "docs" / page).read_text("utf-8"), re.S
    )


def test_the_python_examples_run(examples, capsys):
    exec("\n".join(examples("api.md", "python")), {})
    assert "Certified with" in capsys.readouterr().out


def test_the_example_of_a_new_method_trains(examples, land, monkeypatch):
    exec(*examples("architecture.md", "python"), defined := {})
    monkeypatch.setitem(METHODS, "uniform", defined["train_on"])
    run = sf.train(land, "run", sf.Settings(method="uniform"), protect="2x2")
    assert sum(moment.phase == "goal" for moment in run.record.history) == CHECKPOINTS


@pytest.mark.parametrize("page", ["command-line.md", "lesson-plan.md"])
def test_the_shell_examples_run(examples, page):
    commands = "".join(examples(page, "sh")).replace("\\\n", "").splitlines()
    assert commands
    for command in commands:
        words = shlex.split(command)[1:]
        quick = ["--effort", "0.05"] * (words[0] in ("train", "compare", "recommend"))
        done = CliRunner().invoke(app, words + quick, catch_exceptions=False)
        assert done.exit_code == 0, (command, done.output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
