"""Timing a browser's answer to a click."""

from collections.abc import Callable

from tests.browser.driver import Visitor

# Timed inside the page, from the click to the change, so that Playwright's own work is left out.
WATCH = """(text) => { window.answered = new Promise((resolve) => {
  let clicked;
  addEventListener("pointerup", () => { clicked = performance.now(); }, { capture: true });
  const observer = new MutationObserver(() => {
    if (clicked && document.body.textContent.includes(text)) {
      observer.disconnect();
      resolve(performance.now() - clicked);
    }
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
}); }"""


def latency(visitor: Visitor, act: Callable[[], object], answer: str) -> float:
    visitor.page.evaluate(WATCH, answer)
    act()
    return visitor.page.evaluate("() => window.answered")
