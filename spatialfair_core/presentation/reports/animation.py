"""A run's replay as an animated GIF, for slides."""

import functools
import io
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning
from spatialfair_core.io.border_specs import Spec, resolve_one
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.units import points
from spatialfair_core.names import capitalised
from spatialfair_core.presentation.figures.map_images import is_sparse
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.wording import watched_on
from spatialfair_core.store.run import Run

SIZE = 1280, 720

_MAP_BOX, _MAP_TOP, _MARGIN = (590, 440), 140, 35
_STEP_MS, _HOLD_MS = 160, 2000
_LARGEST_UNLABELLED = 900  # pixels of the picture
# The palette: paper, eight greys up to ink, and then the scale.
_PAPER, _PALE, _INK, _FIRST_SHADE, _SHADES = 0, 1, 8, 9, 240


def animate_run(run: Run, partitioning: Spec | None = None) -> bytes:
    """The base model beside each checkpoint, from the base model to the one that was kept."""
    replay = run.replay
    shown = resolve_one(partitioning or run.config.partitionings[-1], run.frame)
    first = replay.base if replay.kept > replay.base else 0
    moments = [
        replay.compare(shown, at)[1].partitionings[0] for at in range(first, replay.kept + 1)
    ]
    scale = Scale.around(
        moments[0].overall, np.r_[moments[0].scores if first else [], moments[-1].scores]
    )
    painter = _Painter(run, shown, scale)
    start = capitalised(run.record.names[0]) if first == replay.base else "First checkpoint"
    frames = []
    for number, scores in enumerate(moments, 1):
        now = "The one that was kept" if number == len(moments) else f"Checkpoint {first + number}"
        frames.append(painter.slide([(start, moments[0]), (now, scores)], number / len(moments)))
    durations = [_STEP_MS] * len(frames)
    durations[0] = durations[-1] = _HOLD_MS
    buffer = io.BytesIO()
    frames[0].save(
        buffer, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return buffer.getvalue()


class _Painter:
    def __init__(self, run: Run, partitioning: Partitioning, scale: Scale) -> None:
        self._scale, self._zones = scale, _zone_picture(partitioning, run.labels)
        title = _if_writable(run.config.score.title, "F1 of one class")
        watched = watched_on(cross_validated=run.record.cross_validated)
        heading = f"{run.record.scene.name[:40]}, by {partitioning.name[:30]}"
        self._edges = np.zeros(self._zones.shape, bool)
        self._edges[1:] |= self._zones[1:] != self._zones[:-1]
        self._edges[:, 1:] |= self._zones[:, 1:] != self._zones[:, :-1]
        self._anchors = _anchors(self._zones)

        self._blank = Image.new("P", SIZE, _PAPER)
        shades = scale.colours(np.linspace(scale.low, scale.high, _SHADES))
        greys = np.linspace(255, 20, _FIRST_SHADE).round().astype(int).repeat(3).tolist()
        self._blank.putpalette(greys + [v for each in shades for v in ImageColor.getrgb(str(each))])
        left, right = SIZE[0] // 2 - _SHADES, SIZE[0] // 2 + _SHADES
        bar = np.tile(np.arange(_SHADES, dtype=np.uint8).repeat(2) + _FIRST_SHADE, (18, 1))
        self._blank.paste(Image.fromarray(bar), (left, 630))
        for place, text, size, anchor in (
            (
                (_MARGIN, 22),
                run.record.notice or _if_writable(heading, "A model in training"),
                28,
                "la",
            ),
            ((left - 12, 639), scale.ticks()[0], 20, "rm"),
            ((right + 12, 639), scale.ticks()[2], 20, "lm"),
            (
                (SIZE[0] // 2, 658),
                f"{title} against the first overall score, on {watched}. Grey has too few.",
                20,
                "ma",
            ),
        ):
            _write(self._blank, place, text, size, anchor)

    def slide(self, sides: list[tuple[str, PartitioningScores]], progress: float) -> Image.Image:
        slide = self._blank.copy()
        for left, (heading, scores) in zip((_MARGIN, SIZE[0] // 2 + 15), sides, strict=True):
            figures = f"Average gap {points(scores.m_fair)}, overall {points(scores.overall)}"
            _write(slide, (left, 76), heading, 26)
            _write(slide, (left, 108), figures, 22)
            picture = self._map(scores.scores)
            spare = np.subtract(_MAP_BOX, picture.size) // 2
            slide.paste(picture, (left + int(spare[0]), _MAP_TOP + 10 + int(spare[1])))
        ImageDraw.Draw(slide).rectangle((0, SIZE[1] - 8, progress * SIZE[0], SIZE[1]), _INK // 2)
        return slide

    def _map(self, scores: np.ndarray) -> Image.Image:
        levels = np.interp(scores, (self._scale.low, self._scale.high), (0, _SHADES - 1))
        shades = np.r_[np.where(np.isnan(scores), _PALE, _FIRST_SHADE + levels.round()), _PAPER]
        picture = Image.fromarray(
            np.where(self._edges, _INK // 2, shades[self._zones]).astype("uint8")
        )
        for zone, place in self._anchors.items():
            if not np.isnan(scores[zone]):
                _write(picture, place, self._scale.unit.label(scores[zone]), 16, "mm")
        return picture


def _if_writable(text: str, otherwise: str) -> str:
    """The font has the Latin, Greek and Cyrillic letters. It draws any other as one empty box."""
    font = _font(20)
    box = bytes(font.getmask("\uffff"))
    has_all = all(each == " " or bytes(font.getmask(each)) != box for each in text)
    return text if text.isprintable() and has_all else otherwise


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The dashboard's own, from Streamlit's files: Pillow's has hardly more than ASCII."""
    package = distribution("streamlit")
    file = next(
        each for each in package.files or () if each.name.startswith("SourceSansVF-Upright")
    )
    font = ImageFont.truetype(str(package.locate_file(file)), size + 2)
    font.set_variation_by_axes([450])
    return font


def _write(
    image: Image.Image, place: tuple[int, int], text: str, size: int, anchor: str = "la"
) -> None:
    """Smooth letters in a palette: the greys are in order, so they blend as numbers do."""
    font = _font(size)
    box = ImageDraw.Draw(image).textbbox(place, text, font, anchor)
    left, top, right, bottom = (round(v) + pad for v, pad in zip(box, (-2, -2, 2, 2), strict=True))
    label = Image.new("L", (right - left, bottom - top), _PAPER)
    ImageDraw.Draw(label).text((place[0] - left, place[1] - top), text, _INK, font, anchor)
    image.paste(label, (left, top))


def _zone_picture(partitioning: Partitioning, labels: Layer) -> np.ndarray:
    """The zone under each pixel of the picture; OUTSIDE also where nothing is labelled."""
    frame, canvas = labels.frame, Canvas(labels.frame)
    (west, south), (east, north) = canvas.to_plane(canvas.bounds)
    step = max((east - west) / _MAP_BOX[0], (north - south) / _MAP_BOX[1])
    plane = np.stack(np.meshgrid(np.arange(west, east, step), np.arange(north, south, -step)), -1)
    pixels = canvas.plane_to_pixels(plane.reshape(-1, 2) + np.array([step, -step]) / 2)
    inside = ((pixels >= 0) & (pixels < frame.shape[::-1])).all(axis=1)
    cols, rows = pixels[inside].astype(int).T
    blank = (labels.raster()[rows, cols] == MASKED) & (not is_sparse(labels))
    zones = np.full(len(pixels), OUTSIDE)
    zones[inside] = np.where(blank, OUTSIDE, partitioning.zones(rows, cols))
    return zones.reshape(plane.shape[:2])


def _anchors(zones: np.ndarray) -> dict[int, tuple[int, int]]:
    """For each zone with room for a label, its pixel that is nearest to its middle."""
    anchors = {}
    for zone in np.flatnonzero(np.bincount(zones[zones != OUTSIDE]) > _LARGEST_UNLABELLED).tolist():
        own = np.argwhere(zones == zone)
        row, col = own[np.abs(own - own.mean(axis=0)).sum(axis=1).argmin()].tolist()
        anchors[zone] = col, row
    return anchors
