"""Pictures of rasters, warped to lie in the right place on the web map."""

import functools
import io
from typing import Any

import numpy as np
from PIL import Image

from spatialfair_core.audit.scored_map import ScoredMap
from spatialfair_core.scenes.canvas import Canvas
from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.previews import PREVIEW_SIZE, preview_step
from spatialfair_core.scenes.scene import Scene

_MESH = 64
_SPARSE = 0.15
_HIGHLIGHT = np.array([(0, 0, 0, 0), (205, 209, 213, 255), (213, 94, 0, 255)], np.uint8)


def image_picture(scene: Scene) -> bytes:
    """The image in colour, with each band stretched between its 1st and 99th percentiles."""
    bands = scene.preview
    rgba = np.zeros((*bands.shape[1:], 4), np.uint8)
    for channel, band in enumerate(bands):
        if len(known := band[~np.isnan(band)]):
            low, high = np.percentile(known[:: 1 + len(known) // 100_000], [1, 99])
            stretched = np.nan_to_num((band - low) / (high - low or 1)).clip(0, 1)
            rgba[..., channel] = 255 * stretched**0.8
    rgba[..., 3] = 255 * ~np.isnan(bands).all(axis=0)
    return picture(scene.frame, rgba)


def class_picture(class_map: ClassMap) -> bytes:
    palette = np.zeros((MASKED + 1, 4), np.uint8)
    palette[: len(class_map.legend)] = [(*entry.rgb, 255) for entry in class_map.legend.classes]
    return picture(class_map.frame, palette[thinned(class_map.frame, class_map.classes)])


def highlight_picture(ground: ClassMap, mask: np.ndarray) -> bytes:
    """Orange where the (height, width) mask is true, and grey on the rest of the ground."""
    frame = ground.frame
    shade = (thinned(frame, ground.classes) != MASKED).view(np.uint8) + thinned(frame, mask)
    return picture(frame, _HIGHLIGHT[shade])


def error_picture(scored: ScoredMap) -> bytes:
    truth = scored.labels.classes
    return highlight_picture(
        scored.ground, (truth != MASKED) & (truth != scored.prediction.classes)
    )


def ground_picture(labels: ClassMap) -> bytes:
    """To lay over coloured partitions: it fades unlabelled ground and hints at the landscape."""
    classes = thinned(labels.frame, labels.classes)
    rgba = np.zeros((*classes.shape, 4), np.uint8)
    inner = classes[1:, 1:]
    rgba[1:, 1:, 3] = 12 * ((inner != classes[:-1, 1:]) | (inner != classes[1:, :-1]))
    if np.mean(classes != MASKED) > _SPARSE:
        rgba[classes == MASKED] = (236, 239, 241, 205)
    return picture(labels.frame, rgba)


def thinned(frame: Frame, raster: np.ndarray) -> np.ndarray:
    step = preview_step(frame)
    return raster[::step, ::step]


def picture(frame: Frame, rgba: np.ndarray) -> bytes:
    """A thinned (rows, cols, 4) array as a PNG that fills the frame's `Canvas.bounds`."""
    size, mesh = _warp(frame)
    warped = Image.fromarray(rgba).transform(size, Image.Transform.MESH, mesh)
    buffer = io.BytesIO()
    warped.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


@functools.lru_cache(maxsize=8)
def _warp(frame: Frame) -> tuple[tuple[int, int], list[Any]]:
    """The picture's size, and for each of its tiles the corners in the thinned raster."""
    canvas = Canvas(frame)
    (west, south), (east, north) = canvas.to_plane(canvas.bounds)
    longest = np.clip(2 * max(frame.shape), PREVIEW_SIZE // 2, PREVIEW_SIZE)
    scale = longest / max(east - west, north - south)
    width, height = (max(_MESH, round(scale * span)) for span in (east - west, north - south))
    xs, ys = (np.linspace(0, n, _MESH + 1).round().astype(int) for n in (width, height))
    plane = np.meshgrid(west + xs * (east - west) / width, north - ys * (north - south) / height)
    source = canvas.plane_to_pixels(np.stack(plane, -1).reshape(-1, 2)) / preview_step(frame)
    source = source.reshape(_MESH + 1, _MESH + 1, 2)
    quads = np.concatenate([source[:-1, :-1], source[1:, :-1], source[1:, 1:], source[:-1, 1:]], 2)
    mesh = [
        ((xs[col], ys[row], xs[col + 1], ys[row + 1]), tuple(quads[row, col].tolist()))
        for row, col in np.argwhere(np.isfinite(quads).all(axis=2))
    ]
    return (width, height), mesh
