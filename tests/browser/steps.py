"""Steps that several journeys take."""


def load_scene(visitor, image, labels):
    visitor.open("Data")
    visitor.page.get_by_text("Load your own data").click()
    visitor.upload(0, image)
    visitor.upload(1, labels)
    visitor.press("Load")


def ask_for_a_long_run(visitor, effort):
    """By steering, since a small scene's regional repair ends too soon to be interrupted."""
    visitor.press("Expert settings")
    visitor.page.get_by_role("combobox", name="Method").click()
    visitor.page.get_by_role("option", name="Steering").click()
    visitor.type("Effort", effort)
