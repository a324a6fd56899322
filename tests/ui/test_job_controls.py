import streamlit as st
from streamlit.testing.v1 import AppTest

from spatialfair_core.jobs.queue import Jobs
from spatialfair_core.ui.job_controls import POLL_SECONDS


def page(job):
    from spatialfair_core.ui.job_controls import following, job_controls

    following(job)(lambda: job_controls(job))()


def test_a_page_is_redrawn_only_while_its_job_has_the_processor(monkeypatch):
    intervals, fragment = [], st.fragment

    def recorded(*, run_every):
        intervals.append(run_every)
        return fragment(run_every=run_every)

    def status(job):
        app = AppTest.from_function(page, args=(job,), default_timeout=60).run()
        assert not app.exception
        return app.get("progress")[0].proto.text

    monkeypatch.setattr(st, "fragment", recorded)
    jobs = Jobs(slots=1)
    first, second = (jobs.start(owner, "Train", lambda _, stop: stop.wait()) for owner in "ab")
    try:
        assert "number 1 in line" in status(second)
        first.stop()
        first.wait()
        assert "in line" not in status(second)
    finally:
        jobs.cancel_all()
    assert intervals == [None, POLL_SECONDS]
