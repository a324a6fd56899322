"""A report as plain data, and as one HTML file that needs no script and no network."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path

import jinja2

from spatialfair_core.figures.scales import Scale
from spatialfair_core.names import StrPath
from spatialfair_core.reports.glossary import meanings
from spatialfair_core.reports.vector_maps import VectorMap
from spatialfair_core.runs.storage import check_free, write_bytes

_WORDS = ("Partitioning", "Partition", "Grid", "F1", "Average gap", "Noise floor", "Real")


@dataclass(frozen=True)
class Bar:
    """A table's cell, drawn. All are shares of the cell's width; `span` is a thin whisker."""

    length: float
    span: tuple[float, float] | None = None


@dataclass(frozen=True)
class Table:
    """Rows are by column title."""

    rows: Sequence[dict[str, str | Bar]]
    caption: str = ""


@dataclass(frozen=True)
class Maps:
    maps: Sequence[VectorMap]
    scale: Scale
    scale_title: str


@dataclass(frozen=True)
class Section:
    """Parts are paragraphs, lists of points, tables or maps."""

    title: str
    parts: Sequence[str | list[str] | Table | Maps]


@dataclass(frozen=True)
class Recipe:
    """What reproduces a result. `files` are borders that the commands name, as GeoJSON."""

    facts: dict[str, str]
    commands: list[str]
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    """`outline` is a picture that fades the ground without labels, for every map."""

    title: str
    notice: str | None
    findings: Sequence[str]
    sections: Sequence[Section]
    recipe: Recipe
    outline: bytes | None = None
    words: Sequence[str] = ()

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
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
