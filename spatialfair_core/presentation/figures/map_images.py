"""Pictures of rasters, warped to lie in the right place on the web map."""

import functools
import io
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED, is_known
from spatialfair_core.data.previews import PREVIEW_SIZE, preview_step
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.presentation.figures.scales import Scale

_MESH = 64
_DOTS = 150  # a picture's side, in dots' radii
_SPARSE = 0.15
_PALE, _ORANGE = (246, 243, 234, 255), (213, 94, 0, 255)
_FAINT_EDGE, _FADED, _PAPER = (0, 0, 0, 12), (216, 221, 226, 205), (255, 255, 255, 215)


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
    return _placed(scene.frame, Image.fromarray(rgba))


def layer_picture(layer: Layer, like: Layer | None = None) -> bytes:
    """Classes in their colours, or measurements on the `measurement_scale` of `like`."""
    if len(layer.legend):  # shade 0 is clear, and MASKED wraps round to it
        colours = [(*each.rgb, 255) for each in layer.legend.classes]
        return _shaded(layer.frame, _dotted(layer, layer.preview + np.uint8(1)), colours)
    scale = measurement_scale(like or layer)
    shades = np.nan_to_num(np.interp(layer.preview, (scale.low, scale.high), (1, 255)))
    ramp = scale.colours(np.linspace(scale.low, scale.high, 255))
    colours = [(*ImageColor.getrgb(str(each)), 255) for each in ramp]
    return _shaded(layer.frame, shades.round().astype(np.uint8), colours)


def prediction_picture(scored: ScoredMap) -> bytes:
    return layer_picture(scored.prediction, like=scored.labels)


def measurement_scale(layer: Layer) -> Scale:
    low, high = np.nanpercentile(layer.preview, [1, 99]).tolist()
    return Scale(low, high)


def highlight_picture(ground: Layer, mask: np.ndarray) -> bytes:
    """Orange where the mask, in the shape of its values, is true, and grey on the other ground."""
    marked = replace(ground, values=np.where(mask, np.uint8(0), MASKED), overview=None)
    shades = is_known(ground.preview).view(np.uint8) + is_known(marked.preview)
    return _shaded(ground.frame, _dotted(ground, shades), [_PALE, _ORANGE])


def error_picture(auditor: Auditor) -> bytes:
    """The pixels that worsen the auditor's score."""
    batch = auditor.scored.source.read(auditor.scored.frame.all_rows)
    return highlight_picture(auditor.scored.ground, auditor.score.mistakes(batch) & batch.known)


def error_key(score: Metric) -> str:
    return f"Orange pixels {score.mistakes_key}."


def ground_picture(labels: Layer) -> bytes:
    """To lay over coloured partitions: it fades unlabelled ground and hints at the landscape."""
    values = labels.preview
    shades, inner = np.zeros(values.shape, np.uint8), values[1:, 1:]
    if len(labels.legend):
        shades[1:, 1:] = (inner != values[:-1, 1:]) | (inner != values[1:, :-1])
    if not is_sparse(labels):
        shades[~is_known(values)] = 2
    return _shaded(labels.frame, shades, [_FAINT_EDGE, _FADED])


def outline_picture(labels: Layer) -> bytes | None:
    """Only the fading, which tells no pixel's class. None for field data, whose places it would."""
    if is_sparse(labels):
        return None
    blank = ~is_known(labels.preview)
    return _shaded(labels.frame, blank.view(np.uint8), [_PAPER])


def is_sparse(labels: Layer) -> bool:
    return bool(labels.points) or bool(is_known(labels.preview).mean() <= _SPARSE)


def _dotted(layer: Layer, shades: np.ndarray) -> np.ndarray:
    """A point is one pixel, so it is spread over the clear ones around it."""
    if not layer.points or layer.overview is not None:
        return shades
    from scipy.ndimage import maximum_filter  # slow to import

    return np.where(shades, shades, maximum_filter(shades, 1 + 2 * (max(shades.shape) // _DOTS)))


def _shaded(frame: Frame, shades: np.ndarray, colours: list[tuple[int, ...]]) -> bytes:
    """Shade 0 is clear, and the others take the RGBA `colours`. A palette is quick to encode."""
    image = Image.fromarray(shades)
    image.putpalette(bytes(4) + np.array(colours, np.uint8).tobytes(), "RGBA")
    return _placed(frame, image)


def _placed(frame: Frame, image: Image.Image) -> bytes:
    """A thinned picture as a PNG that fills the frame's `Canvas.bounds`."""
    size, mesh = _warp(frame)
    warped = image.transform(size, Image.Transform.MESH, mesh)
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
