"""Steps that several journeys take."""

from playwright.sync_api import expect


def give_files(visitor, first, labels, view="Load an image"):
    visitor.open("Data")
    visitor.view(view)
    visitor.upload(0, first)
    visitor.upload(1, labels)


def load_scene(visitor, image, labels):
    give_files(visitor, image, labels)
    visitor.press("Keep this scene")
    visitor.sees("Delete this scene")


def ask_for_a_long_run(visitor, effort):
    """By steering, since a small scene's regional repair ends too soon to be interrupted."""
    visitor.press("More settings")
    visitor.choose("Method", "Steering")
    visitor.type("Effort", effort)


def in_popover(visitor, label, act):
    visitor.page.get_by_role("button", name=label).first.click()
    act()
    visitor.page.keyboard.press("Escape")
    visitor.settle()


def check_first_screen(visitor):
    """The finding, its figures, the map or chart, and any legend need no scrolling."""
    page = visitor.page
    assert len(visitor.finding().split()) <= 25, visitor.finding()
    figures = page.locator(".st-key-figures").get_by_test_id("stMetric")
    expect(figures.nth(2)).to_be_in_viewport(ratio=1)
    assert figures.count() <= 4
    pictures = page.get_by_test_id("stMain").locator("iframe, .js-plotly-plot")
    for part in (page.get_by_test_id("stSidebarLogo"), pictures.first):
        expect(part).to_be_in_viewport(ratio=0.99)
    if page.locator(".legend").count():
        expect(page.locator(".legend").first).to_be_in_viewport(ratio=0.99)
    assert visitor.clipped() == []
