"""A run that the form has asked for, as work for a job."""

import threading
from dataclasses import dataclass
from typing import Any

import streamlit as st

from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.playback import play_back
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.store.run_copies import copy_run, whole_run_in
from spatialfair_core.store.workspace import Workspace
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import session
from spatialfair_core.ui.server.access import access_key
from spatialfair_core.ui.subjects import await_run


@dataclass(frozen=True)
class Request:
    settings: Settings
    protect: list[Partitioning] | None
    target: Partitioning | None

    def start(self, kind: str, scene: Scene) -> None:
        """Train or repair into a new folder. A shared server trains a sample's run only once."""
        key = session.scene_key()
        folder, shared = session.workspace().new_run_folder(key), None
        if access_key() and key in SAMPLES:
            config = RunConfig.resolve(
                scene.frame, scene.legend, self.settings, self.protect, self.target
            )
            shared = Workspace.default().replay_folder(key, config)

        def train(on_progress: OnProgress, stop: threading.Event) -> None:
            from spatialfair_core.jobs import (
                training,  # torch loads off the page's thread
            )

            if shared and (known := whole_run_in(shared)):
                play_back(known, on_progress, stop)
                copy_run(known, folder)
                return
            borders: dict[str, Any] = {"protect": self.protect, "target": self.target}
            run = training.train(
                scene, folder, self.settings, on_progress=on_progress, stop=stop, **borders
            )
            if shared and not run.record.stopped:
                copy_run(run, shared)

        session.start_job(kind, train, about=key)
        await_run(folder)
        st.rerun()
