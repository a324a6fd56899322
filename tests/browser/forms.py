"""Finds every control on a page, as a person sees it, and changes or reads it."""

from playwright.sync_api import expect

KINDS = ("Selectbox", "MultiSelect", "NumberInput", "Slider", "Checkbox", "TextInput", "TextArea")
KINDS += ("Radio", "ButtonGroup")
CONTROLS = ", ".join(f"[data-testid=st{kind}]" for kind in KINDS)
# These go to another view or reopen a result, and other tests follow them.
MOVING = ("View", "Tool", "Step", "What to certify", "Saved")
POPOVERS = "button:has-text('More settings'), button:has-text('Rules'), .st-key-subject button"

_READ = """(controls) => controls.filter((each) => each.checkVisibility()).map((each) => {
  const parts = [...each.querySelectorAll("input, textarea, [aria-checked], [aria-pressed]")];
  const written = each.querySelector("label p")?.textContent;
  const label = written ?? each.querySelector("[aria-label]").ariaLabel;
  const values = parts.map((at) => [at.value, at.checked, at.ariaChecked, at.ariaPressed]);
  return [label, each.dataset.testid.slice(2), JSON.stringify([values, each.innerText])];
})"""


def read_all(visitor):
    """Each control's value by its label, with those in popovers."""
    return _in_every_area(visitor, lambda area: {label: v for label, _, v in _controls(area)})


def change_all(visitor, most=None):
    """The last first, since earlier ones decide what the later ones offer. Returns their labels."""

    def change_those_in(area):
        done = {}
        while len(done) != most and (left := [c for c in _controls(area) if c[0] not in done]):
            label, kind, before = left[-1]
            at = [each[0] for each in area.locator(CONTROLS).evaluate_all(_READ)].index(label)
            changed = _change(visitor, area.locator(CONTROLS).filter(visible=True).nth(at), kind)
            visitor.settle()
            done[label] = changed
            assert not changed or (label, kind, before) not in _controls(area), label
        return done

    return [label for label, changed in _in_every_area(visitor, change_those_in).items() if changed]


def _controls(area):
    found = area.locator(CONTROLS).evaluate_all(_READ)
    return [tuple(each) for each in found if not each[0].startswith(MOVING)]


def _in_every_area(visitor, work):
    page = visitor.page
    visitor.settle()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    found = {}
    for button in page.locator(POPOVERS).filter(visible=True).all():
        button.click()
        body = page.get_by_test_id("stPopoverBody")
        expect(body.locator(CONTROLS).first).to_be_visible()
        expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
        found |= work(body)
        button.click()
        expect(body).to_have_count(0)
    return found | work(page.get_by_test_id("stMain"))


def _change(visitor, control, kind):
    """Returns whether it had another value to take."""
    page, field = visitor.page, control.locator("input, textarea").last
    if kind in ("Selectbox", "MultiSelect"):
        field.scroll_into_view_if_needed()
        page.wait_for_timeout(100)  # a list closes when the page scrolls
        field.click()
        others = page.locator("[role=option]:not([aria-selected=true])")
        expect(page.get_by_role("listbox")).to_be_visible()
        if has_others := others.filter(has_not_text="No results").count():
            others.nth(min(2, has_others - 1)).click()
        field.blur()
        return bool(has_others)
    if kind == "NumberInput" and not field.input_value():
        field.fill(field.get_attribute("max"))
        field.blur()
    elif kind == "NumberInput":
        control.locator("button:enabled").last.click()
    elif kind == "Slider":
        at_end = field.evaluate("input => +input.value >= +input.max")
        field.press("ArrowLeft" if at_end else "ArrowRight")
        page.wait_for_timeout(250)  # a slider waits for more keys before it reports
    elif kind in ("TextInput", "TextArea"):
        field.fill(f"{field.input_value()}a")
        field.blur()
    elif kind == "ButtonGroup":
        control.locator("button[aria-checked=false], button[aria-pressed=false]").first.click()
    else:
        control.locator("label").last.click()
    return True
