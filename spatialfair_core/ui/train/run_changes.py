"""What a run's model changed on the ground."""

import streamlit as st

from spatialfair_core.names import capitalised
from spatialfair_core.presentation.figures import map_images
from spatialfair_core.presentation.figures.class_table import class_key
from spatialfair_core.presentation.figures.score_layers import outline_only
from spatialfair_core.store.run import Run
from spatialfair_core.ui import maps, session
from spatialfair_core.ui.server import assets


def changed_pixels(run: Run) -> None:
    """The paper's Fig. 10. Under a relabel attack, only the swap that it wanted is marked."""
    config, legend = run.config, run.record.scene.legend
    swap = f": {' to '.join(legend[k].name for k in config.relabel)}" if config.relabel else ""
    before, after = map(capitalised, run.record.names)
    views = {
        before: maps.layer_url(run.base_map),
        after: maps.layer_url(run.prediction),
        f"Changed, in orange{swap}": assets.url_for(_changes_picture, run),
    }
    for index, (column, (title, url)) in enumerate(zip(st.columns(3), views.items(), strict=True)):
        with column:
            st.markdown(f"**{session.literal(title)}**")
            maps.show_map(
                run.frame,
                f"changes-{index}",
                below=[url],
                partitioning=config.target,
                shading=outline_only(config.target) if config.target else None,
                selected=config.partition,
                group="changes",
                height=260,
            )
    st.html(class_key(legend))


def _changes_picture(run: Run) -> bytes:
    before, after = run.base_map.values, run.prediction.values
    swap = run.config.relabel
    changed = (before == swap[0]) & (after == swap[1]) if swap else before != after
    return map_images.highlight_picture(run.prediction, changed)
