"""Data: what am I looking at?"""

from pathlib import Path

import streamlit as st

from spatialfair_core.errors import InputError
from spatialfair_core.figures.class_table import class_table
from spatialfair_core.runs.workspace import Upload
from spatialfair_core.scenes.farmland import Farmland
from spatialfair_core.scenes.samples import SAMPLES
from spatialfair_core.ui import maps, session
from spatialfair_core.ui.access import access_key

workspace = session.workspace()


def show_scene() -> None:
    scene, key = session.scene(), workspace.scene_key
    frame, counts = scene.frame, scene.labels.pixel_counts()
    commonest = scene.legend[int(counts.argmax())].name
    session.finding(
        f"{scene.name} has {scene.pixels:,} labelled pixels in {len(scene.legend)} classes; the "
        f"commonest is {commonest} ({counts.max() / scene.pixels:.0%})."
    )
    if key in SAMPLES:
        st.caption(SAMPLES[key].description)
    for note in scene.notes:
        st.info(session.literal(note))

    left, right = st.columns(2)
    with left:
        st.markdown("**Image:** what the model sees")
        maps.show_map(frame, "image", below=[maps.image_url(scene)], group="data")
    with right:
        st.markdown("**Labels:** the right answers")
        maps.show_map(frame, "labels", below=[maps.classes_url(scene.labels)], group="data")

    left, right = st.columns(2)
    right.html(class_table(scene.legend, counts))
    with left:
        place = frame.crs_name if frame.on_earth else "no CRS, so it is shown as a plain pixel map"
        bands = len(scene.imagery.band_names)
        st.markdown(
            f"{frame.height:,} × {frame.width:,} pixels, {bands} bands, {session.literal(place)}."
        )
        st.markdown("**Masked:** blank in the labels, and left out of training and scores")
        reasons = [f"- {reason}: {pixels:,} pixels" for reason, pixels in scene.masked.items()]
        st.markdown("\n".join(reasons) or "Nothing was masked.")
        st.page_link("pages/partitionings.py", label="Next: choose the borders to check →")


def whole_numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").replace(";", " ").split()]
    except ValueError as error:
        raise InputError(f"“{text}” is not a list of label values. Write it as 0, 255.") from error


def typed_path(text: str) -> Path:
    return Path(text.strip().strip("\"'"))  # "Copy as path" adds quotes


def add_scene() -> None:
    sources = ["Upload files", *["Files on this computer"] * (not access_key()), "Simulate"]
    source = st.radio("Source", sources, horizontal=True)
    if source == "Simulate":
        simulate()
        return
    with st.form("add-scene", border=False):
        left, right = st.columns(2)
        image_help = "One GeoTIFF, or one for each band or date."
        labels_help = "A GeoTIFF with one whole number for each class. It may have another grid."
        images: list[Path | Upload]
        labels: list[Path | Upload]
        if source == "Upload files":
            files = left.file_uploader("Image", accept_multiple_files=True, help=image_help)
            file = right.file_uploader("Labels", help=labels_help)
            images = [(each.name, each.getvalue()) for each in files]
            labels = [(file.name, file.getvalue())] if file else []
        else:
            lines = left.text_area("Image paths, one a line", height=68, help=image_help)
            line = right.text_input("Labels path", help=labels_help)
            images = [typed_path(each) for each in lines.splitlines() if each.strip()]
            labels = [typed_path(line)] if line.strip() else []
        left, right = st.columns(2)
        name = left.text_input("Name", max_chars=80, placeholder="By default, the image's")
        ignore = right.text_input(
            "Label values to ignore",
            placeholder="For example: 0, 255",
            help="Values that mean “unknown”. 0 is a class unless you list it here, or the file "
            "declares it as nodata.",
        )
        if st.form_submit_button("Load", type="primary"):
            if not (images and labels):
                raise InputError("Choose both an image and its labels.")
            with st.spinner("Reading and aligning"):
                workspace.add_scene(images, labels[0], ignore=whole_numbers(ignore), name=name)
            st.rerun()


def simulate() -> None:
    st.caption("Fields whose season runs late in one round region, which misleads a model there.")
    with st.form("simulate", border=False):
        columns, usual = st.columns(5), Farmland()
        farmland = Farmland(
            east=columns[0].slider("Its place, west to east", 0.0, 1.0, usual.east),
            south=columns[1].slider("North to south", 0.0, 1.0, usual.south),
            radius=columns[2].slider("Its radius", 0.05, 0.5, usual.radius),
            strength=columns[3].slider("Strength", 0.0, 1.0, usual.strength, help="1 is 40 days."),
            seed=columns[4].number_input("Seed", 0, 2**31, usual.seed),
        )
        if st.form_submit_button("Simulate", type="primary"):
            workspace.add_farmland(farmland)
            st.rerun()


st.title("Data")
with (
    st.expander("Load your own image and labels", key=f"add-{workspace.scene_key}"),
    session.showing_errors(),
):
    add_scene()
with session.showing_errors():
    show_scene()
if (key := workspace.scene_key) not in SAMPLES:
    consequence = "Its uploads and partitionings go too. Its runs and your own files stay."
    if session.delete_button(
        workspace.scene_titles().get(key, key), consequence, key, "Delete this scene"
    ):
        workspace.delete_scene(key)
        st.rerun()
