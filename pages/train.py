"""Train: can the model, or a finished map, be made fairer? Or less fair?"""

from spatialfair_core.data.scene import Scene
from spatialfair_core.jobs.queue import Job
from spatialfair_core.ui import layout, session, subjects
from spatialfair_core.ui.job_controls import following, job_controls, show_failure
from spatialfair_core.ui.scene_board import scene_board
from spatialfair_core.ui.train.run_board import run_board
from spatialfair_core.ui.train.run_results import finished_run
from spatialfair_core.ui.train.run_shelf import offer_to_resume
from spatialfair_core.ui.train.train_form import train_form

KIND = "Train"
job = session.job(KIND)


def live(screen: layout.Screen, scene: Scene, job: Job) -> None:
    with screen.controls:
        job_controls(job)
    if job.about != session.scene_key():
        other = session.workspace().scene_titles().get(job.about, "another scene")
        scene_board(screen, f"A run on “{other}” is training. Choose that scene to watch.")
    elif replay := job.progress.replay:
        run_board(screen, replay, scene.labels, session.shelf().partitionings(), None)
    else:
        scene_board(screen, "The run is starting. Its first scores will be here in a moment.")


def idle(screen: layout.Screen, scene: Scene) -> None:
    subjects.adopt_finished_run()
    with screen.controls:
        show_failure(job)
        offer_to_resume(session.workspace().interrupted_runs(session.scene_key()))
        with session.showing_errors():
            form = train_form(scene)
            if form.started:
                form.request(scene).start(KIND, scene)
    with screen.tools:
        run = subjects.choose_scene_run(scene, "Run", label_visibility="collapsed", width=560)
    if run:
        finished_run(screen, run)
    elif scene.is_finished_map:
        sentence = f"Press Start to repair “{scene.name}”, most of all where it is worst."
        scene_board(screen, f"{sentence} Your file stays as it is.")
    else:
        sentence = "Press Start to train a model, see where it does badly, and watch it recover."
        scene_board(screen, sentence)


@following(job)
def page() -> None:
    with layout.screen(KIND) as screen:
        if job and job.active:
            live(screen, session.scene_to_improve(), job)
        else:
            idle(screen, session.scene_to_improve())


page()
