"""Data: what am I looking at?"""

import streamlit as st

from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.names import counted
from spatialfair_core.presentation.figures.class_table import describe_layer
from spatialfair_core.ui import maps, session
from spatialfair_core.ui.inputs.scene_forms import add_scene

workspace = session.workspace()
key = workspace.scene_key


def show_scene() -> None:
    scene = session.scene()
    frame, labels = scene.frame, scene.labels
    content, key_to_labels = describe_layer(labels)
    session.finding(f"“{scene.name}” has {labels.count():,} labelled {labels.noun} {content}.")
    if key in SAMPLES:
        st.caption(SAMPLES[key].description)
    for note in scene.notes:
        st.info(session.literal(note))

    left, right = st.columns(2)
    with left:
        is_image = isinstance(scene, Scene)
        st.markdown("**Image:** what the model sees" if is_image else "**Map:** what is audited")
        maps.show_map(frame, "image", below=[maps.backdrop_url(scene)], group="data")
    with right:
        st.markdown("**Labels:** the right answers")
        maps.show_map(frame, "labels", below=[maps.layer_url(scene.labels)], group="data")

    left, right = st.columns(2)
    right.html(key_to_labels)
    with left:
        place = frame.crs_name if frame.on_earth else "no CRS, so it is shown as a plain pixel map"
        bands = f"{len(scene.imagery.band_names)} bands, " if isinstance(scene, Scene) else ""
        st.markdown(f"{frame.height:,} × {frame.width:,} pixels, {bands}{session.literal(place)}.")
        unscored = frame.height * frame.width - labels.pixel_count()
        st.markdown(
            f"**Masked:** {counted(unscored, 'pixel')}, blank in the labels and not scored."
            if unscored
            else "No pixel is masked."
        )
        if isinstance(scene, Scene):
            st.markdown("\n".join(f"- {why}: {pixels:,}" for why, pixels in scene.masked.items()))
        st.page_link("pages/partitionings.py", label="Next: choose the borders to check →")


st.title("Data")
with st.expander("Load your own data", key=f"add-{key}"), session.showing_errors():
    add_scene()
with session.showing_errors():
    show_scene()
if key not in SAMPLES:
    consequence = "Its uploads and partitionings go too. Its runs and your own files stay."
    title = workspace.scene_titles().get(key, key)
    if session.delete_button(title, consequence, key, "Delete this scene"):
        workspace.delete_scene(key)
        st.rerun()
