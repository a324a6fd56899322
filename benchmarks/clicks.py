"""Timing a browser's answer to a click."""

import json
from collections.abc import Callable

from tests.browser.driver import Visitor

# Timed inside the page, from the click to the change, so that Playwright's own work is left out.
WATCH = """(conditions) => { window.answered = new Promise((resolve, reject) => {
  const tests = conditions.map((each) => new Function(`return ${each}`));
  const times = [];
  let clicked;
  addEventListener("pointerup", () => { clicked = performance.now(); }, { capture: true });
  const timer = setInterval(() => {
    while (clicked && tests[times.length]?.()) times.push(performance.now() - clicked);
    if (times.length === tests.length) { clearInterval(timer); resolve(times); }
  }, 4);
  setTimeout(() => reject(new Error(`Never true: ${conditions[times.length]}`)), 60000);
}); }"""
HAS_FIGURES = "document.querySelector('.st-key-figures [data-testid=stMetricValue]')"
HAS_PICTURE = (
    "document.querySelector('.js-plotly-plot .trace') && !document.querySelector('iframe') || "
    "document.querySelector('iframe')?.contentDocument?.querySelector('.leaflet-image-layer')"
)


def latency(visitor: Visitor, act: Callable[[], object], answer: str) -> float:
    """Milliseconds until the page says this."""
    return _until(visitor, act, [f"document.body.textContent.includes({json.dumps(answer)})"])[0]


def page_change(visitor: Visitor, title: str) -> tuple[float, float]:
    """Milliseconds until the page has its finding and figures, and then its map or chart."""
    link = visitor.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True)
    has_title = f"document.querySelector('h1')?.textContent === {json.dumps(title)}"
    finding, picture = _until(visitor, link.click, [f"{has_title} && {HAS_FIGURES}", HAS_PICTURE])
    return finding, picture


def _until(visitor: Visitor, act: Callable[[], object], conditions: list[str]) -> list[float]:
    visitor.page.evaluate(WATCH, conditions)
    act()
    return visitor.page.evaluate("() => window.answered")
