"""What a page shows before it has scores: the scene, its labels and the borders."""

import streamlit as st

from spatialfair_core.data.scene import Scene
from spatialfair_core.presentation.figures.class_table import layer_key
from spatialfair_core.presentation.figures.score_layers import outline_only
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import scene_figures
from spatialfair_core.ui import layout, maps, session
from spatialfair_core.ui.score_maps import titled_map
from spatialfair_core.ui.subjects import BORDERS, usual_borders

RUN_MAPS = "scores"


def scene_board(screen: layout.Screen, sentence: str) -> None:
    """Its maps become a run's, so that the first checkpoint shows at once."""
    scene = session.scene()
    screen.lead(Lead(sentence, scene_figures(scene)))
    labels, available = scene.labels, session.shelf().by_name()
    borders = available[BORDERS.among(available, usual_borders(available).name)]
    outlined = {"partitioning": borders, "shading": outline_only(borders)}
    boards = (
        ("Image" if isinstance(scene, Scene) else "Map", "", {"below": [maps.backdrop_url(scene)]}),
        ("Labels", "the right answers", {"below": [maps.layer_url(labels)]}),
        (
            borders.name,
            "scores will be drawn here",
            {"above": [maps.ground_url(labels)], **outlined},
        ),
    )
    with screen.board.container():
        for index, column in enumerate(st.columns(3, gap="xsmall")):
            heading, detail, options = boards[index]
            with column:
                titled_map(heading, detail, labels, f"{RUN_MAPS}-{index}", **options)
        st.html(layer_key(labels))
