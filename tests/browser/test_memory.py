"""The dashboard forgets nothing, and shows a result only under its own question."""

import re

import pytest
from playwright.sync_api import expect

from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace
from tests.browser import forms
from tests.browser.driver import Server, Visitor
from tests.browser.steps import check_first_screen, in_popover

VIEWS = {
    "Start here": [None],
    "Glossary": [None],
    "Data": ["Simulate", "Load a map", "This scene"],
    "Partitionings": ["New grid", "Draw", "Upload", "Kept"],
    "Compare": ["Hot spots", "Every grid", "Two models", "Side by side"],
    "Gerrymander": ["What to protect", "Beat the search", "Search"],
    "Train": [None],
    "Compare methods": [None],
    "Guarantee": ["A table", "A map"],
    "Runs": [None],
}
LAPTOP = (1366, 768, "light")


@pytest.fixture
def trained(workspace_folder, land_files, fair_run, steered_run):
    workspace = Workspace(workspace_folder)
    key = workspace.add_scene(NewScene(land_files[:1], land_files[1:]))
    for run in (fair_run, steered_run):
        workspace.adopt_run(run, key)
    return workspace


def walk(visitor, work):
    found = {}
    for page, views in VIEWS.items():
        visitor.open(page)
        for view in views:
            if view:
                visitor.view(view)
            found[page, view] = work(page)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("screen", [LAPTOP])
def test_every_control_on_every_page_outlives_leaving_a_reload_and_a_restart(
    trained, visitor, server
):
    def look_and_change(page):
        if page != "Glossary" and not visitor.page.get_by_text("You will see a preview").count():
            check_first_screen(visitor)
        return forms.change_all(visitor)

    def look(page):
        return forms.read_all(visitor), visitor.page.locator(".st-key-finding").all_inner_texts()

    changed = walk(visitor, look_and_change)
    assert sum(map(len, changed.values())) > 70
    # Pages share the subject, so what they hold in the end is read after all have been left.
    left = walk(visitor, look)
    assert {"Effort", "Goal", "Protect", "Seed"} <= set(changed["Train", None])
    assert "2.00" in left["Train", None][0]["Effort"]  # raised there and in Compare methods
    visitor.page.reload()
    visitor.sees("saved run")
    assert look("Runs") == left["Runs", None]
    server.restart()
    visitor.page.goto(server.url)
    assert walk(visitor, look) == left


@pytest.mark.slow
def test_ten_visitors_to_a_shared_server_each_find_their_own_choices(browser, workspace_folder):
    """Each changes the controls of one page, and all give the same control different values."""
    pages = {"Data": "Simulate", "Partitionings": "New grid"}

    def look(visitor, page):
        visitor.open("Glossary")
        word = visitor.page.get_by_placeholder("Find a word").input_value()
        visitor.open(page)
        if page in ("Compare", "Gerrymander"):
            visitor.sees("too small to score")
        return word, forms.read_all(visitor)

    with Server(workspace_folder, host="0.0.0.0") as server:

        def link(page):
            return server.printed_link.replace("/?", f"/{page}?")

        visitors = {page: Visitor(browser, link("glossary")) for page in VIEWS}
        for page, visitor in visitors.items():
            visitor.type("Find", f"for {page}")
            visitor.open(page)
            if page in pages:
                visitor.view(pages[page])
        left = {}
        for page, visitor in visitors.items():
            look(visitor, page)
            assert forms.change_all(visitor, most=2) or page == "Runs"
            left[page] = look(visitor, page)
        assert len({word for word, _ in left.values()}) == 10
        server.restart()
        for visitor in visitors.values():
            visitor.page.goto(link("glossary"))
        assert {page: look(visitor, page) for page, visitor in visitors.items()} == left
        assert [error for each in visitors.values() for error in each.script_errors] == []
        for visitor in visitors.values():
            visitor.page.context.close()
    assert len(list(workspace_folder.glob("visitors/*"))) == 10
    assert "Traceback" not in server.log.read_text()


def test_a_search_stays_under_its_question_and_the_address_holds_the_view(trained, visitor, server):
    page = visitor.page

    def choose_model(name):
        in_popover(visitor, "Run of", lambda: visitor.choose("Model", name))

    visitor.open("Gerrymander")
    choose_model("The base model")
    visitor.type("Districts", "2")
    visitor.press("Search")
    visitor.sees("With the map unchanged")
    found, link = visitor.finding(), page.url
    in_popover(
        visitor,
        "Rename",
        lambda: (visitor.type("New name", "For class"), visitor.press("Save the name")),
    )
    visitor.press("Keep the unfairest plan")
    visitor.sees("Kept as “Unfairest 2 districts”")

    choose_model("The trained model")
    visitor.sees("What is saved answers other questions")
    assert visitor.finding() != found
    page.go_back()
    visitor.sees(found)
    visitor.type("Districts", "3")
    visitor.sees("What is saved answers other questions")

    other = page.context.new_page()
    other.goto(link)
    expect(other.get_by_text(found)).to_be_visible()
    expect(other.get_by_role("combobox", name="Saved searches")).to_have_value(
        re.compile("For class")
    )
    other.goto(f"{server.url}data?scene=raleigh")
    expect(other.get_by_text("“Raleigh” has")).to_be_visible()
    other.goto(f"{server.url}data?scene=nowhere")
    expect(other.get_by_text("The link's scene is not in your workspace")).to_be_visible()
    other.goto(link)
    expect(other.get_by_text(found)).to_be_visible()
    other.close()

    server.restart()
    page.goto(f"{server.url}gerrymander")
    visitor.sees(found)
    visitor.open("Compare")
    visitor.sees("Unfairest 2 districts: average gap " + re.search(r"gap ([\d.]+) or", found)[1])
    visitor.sees("The average gap is real")

    visitor.open("Runs")
    visitor.press("Delete")
    visitor.sees("What was searched or certified on it stays: 1 result")
    visitor.press("Yes, delete it")
    visitor.sees("1 saved run")
    visitor.open("Gerrymander")
    page.get_by_role("combobox", name="Saved searches").click()
    page.get_by_role("option").click()
    visitor.sees("This search answers an earlier question")
    assert visitor.finding() == found
    visitor.press("Delete")
    visitor.press("Yes, delete it")
    visitor.sees("On your borders alone")
    assert trained.search_folders(trained.scene_key) == []
