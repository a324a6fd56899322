"""Audits as pages use them: kept between reruns, and shown before their verdicts are in."""

import functools
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.partitioning import Partitioning

_DRAWING_SECONDS = 0.25


@functools.lru_cache(maxsize=64)
def cached_audit(auditor: Auditor, *partitionings: Partitioning, noise_floor: bool = True) -> Audit:
    return auditor.audit(partitionings, noise_floor=noise_floor)


@contextmanager
def scores_first(auditor: Auditor, partitionings: Sequence[Partitioning]) -> Iterator[Audit]:
    """An audit to draw. If fair worlds must first be simulated, it has only its scores, and the
    page is drawn again once they are done.
    """
    if auditor.has_judged(partitionings):
        yield cached_audit(auditor, *partitionings)
        return
    yield cached_audit(auditor, *partitionings, noise_floor=False)
    let_browser_draw()
    auditor.audit(partitionings)
    st.rerun()


def let_browser_draw() -> None:
    """Before simulating, which would keep the server from sending what the page has so far."""
    time.sleep(_DRAWING_SECONDS)
