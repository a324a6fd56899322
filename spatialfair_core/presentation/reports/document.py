"""A report as plain data, and as one HTML file that needs no script and no network."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path

import jinja2

from spatialfair_core.io.output_files import check_free, write_bytes
from spatialfair_core.names import StrPath
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.reports.glossary import meanings
from spatialfair_core.presentation.reports.vector_maps import VectorMap

_WORDS = (
    "Partitioning",
    "Partition",
    "Grid",
    "Average gap",
    "Noise floor",
    "Real",
    "Hot spot",
)
_MOST_FILE_BYTES = 1_000_000
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]+(?: +[\u0590-\u08ff]+)*")


@dataclass(frozen=True)
class Bar:
    """A table's cell, drawn. All are shares of the cell's width; `span` is a thin whisker."""

    length: float
    span: tuple[float, float] | None = None


@dataclass(frozen=True)
class Table:
    """A report's table. Rows are by column title."""

    rows: Sequence[dict[str, str | Bar]]
    caption: str = ""


@dataclass(frozen=True)
class Maps:
    maps: Sequence[VectorMap]
    scale: Scale
    scale_title: str
    centre: str = "overall"


@dataclass(frozen=True)
class Section:
    """A report's section. Parts are paragraphs, lists of points, tables or maps."""

    title: str
    parts: Sequence[str | list[str] | Table | Maps]


@dataclass(frozen=True)
class Ground:
    """A PNG of the map that was audited, and its key as HTML."""

    picture: bytes
    key: str


@dataclass(frozen=True)
class Summary:
    """A report's first page. `meaning` says in plain words how to read it."""

    lead: Lead
    ground: Ground | None
    scores: Maps | None
    meaning: Sequence[str]


@dataclass(frozen=True)
class Recipe:
    """What reproduces a result. `files` are borders that the commands name, as GeoJSON."""

    facts: dict[str, str]
    commands: list[str]
    files: dict[str, str]
    notes: Sequence[str] = ()

    @property
    def held_files(self) -> dict[str, str]:
        """Those that fit in the report, the smallest first."""
        by_size = sorted(self.files.items(), key=lambda file: len(file[1]))
        totals = accumulate(len(content.encode()) for _, content in by_size)
        return dict(
            file for file, total in zip(by_size, totals, strict=True) if total <= _MOST_FILE_BYTES
        )


@dataclass(frozen=True)
class Report:
    """A page to forward.

    `outline` fades the ground without labels, on every map.
    """

    title: str
    notice: str | None
    summary: Summary
    findings: Sequence[str]
    sections: Sequence[Section]
    recipe: Recipe
    outline: bytes | None = None
    words: Sequence[str] = ()

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            finalize=_in_reading_order,
            trim_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
        return templates.get_template("report.html").render(
            report=self,
            version=version("spatialfair"),
            today=date.today(),
            words={word: meanings()[word] for word in (*_WORDS, *self.words)},
        )

    def save(self, file: StrPath, *, overwrite: bool = False) -> None:
        check_free([path := Path(file).expanduser()], [], overwrite)
        write_bytes(path, self.html().encode())


def _in_reading_order(value: object) -> object:
    """A left-to-right mark keeps a score from jumping to the far side of an Arabic or Hebrew name.

    What the template escapes itself, such as a command, is not a plain string, and stays.
    """
    return _RIGHT_TO_LEFT.sub("\\g<0>\u200e", value) if type(value) is str else value
