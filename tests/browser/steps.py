"""Steps that several journeys take."""


def load_scene(visitor, image, labels):
    visitor.open("Data")
    visitor.page.get_by_text("Load your own data").click()
    visitor.upload(0, image)
    visitor.upload(1, labels)
    visitor.press("Load")
