"""CSV and Excel files, as people save them, to tidy columns of numbers and text."""

import csv
import hashlib
import io
import itertools
import math
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from spatialfair_core.errors import InputError
from spatialfair_core.io.archives import check_size
from spatialfair_core.names import StrPath, distinct_names, folded, listed, tidy

MAX_BYTES = 200_000_000
MISSING = -1

_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_MISSING_WORDS = {"", "?", "na", "n/a", "#n/a", "nan", "null", "-"}
_PLAINLY_DECIMAL = re.compile(r"[-+−]?(?:0?([.,])\d+|[\d.,]*\d([.,])(?:\d\d?|\d{4,}))")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_MOSTLY = 0.95
_HEAD_LINES = 200

Cell = str | float
Rows = Sequence[Sequence[Cell]]


@dataclass(frozen=True, eq=False)
class Column:
    """A table's column, as its distinct values and each row's.

    `codes` are positions in `levels`, or MISSING. `numbers` is each level's value, or NaN. `merged`
    lists spellings that were taken as one level.
    """

    name: str
    codes: np.ndarray
    levels: tuple[str, ...]
    numbers: np.ndarray
    merged: tuple[tuple[str, ...], ...]

    @cached_property
    def is_numeric(self) -> bool:
        present = self.codes[self.codes != MISSING]
        return bool(len(present)) and np.isfinite(self.numbers[present]).mean() >= _MOSTLY

    @property
    def values(self) -> np.ndarray:
        """Each row's number, or NaN."""
        return np.r_[self.numbers, np.nan][self.codes]

    @property
    def texts(self) -> np.ndarray:
        """Each row's text, empty where it is missing."""
        return np.array([*self.levels, ""])[self.codes]

    def position(self, text: str) -> int | None:
        return self._positions.get(_key(text))

    def find(self, text: str) -> int:
        if (position := self.position(text)) is None:
            known = listed(self.levels)
            raise InputError(f"No row has '{text}' in {self.name}. Its values are: {known}.")
        return position

    @cached_property
    def _positions(self) -> dict[Cell, int]:
        pairs = zip(self.levels, self.numbers.tolist(), strict=True)
        return {_key(text) if np.isnan(n) else n: at for at, (text, n) in enumerate(pairs)}


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. `sha256` and `path` are their file's. A `sample` ships with SpatialFair."""

    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    sha256: str | None = None
    path: Path | None = None
    sample: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].codes)

    def __getitem__(self, name: str) -> Column:
        for spelling in (str, folded, _key):  # a spreadsheet's 2020 is also 2020.0
            for column in self.columns:
                if spelling(column.name) == spelling(name):
                    return column
        known = ", ".join(column.name for column in self.columns)
        raise InputError(f"{self.name} has no column '{name}'. It has: {known}.")

    def any_of(self, names: tuple[str, ...]) -> Column | None:
        """The first column that has one of these lower-case names, in any case."""
        return next((column for column in self.columns if column.name.casefold() in names), None)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "The table") -> "Table":
        names = distinct_names(map(str, frame.columns))
        return cls(name, tuple(_column(n, frame.iloc[:, at], False) for at, n in enumerate(names)))


def read_table(file: StrPath, *, header_optional: bool = False) -> Table:
    """Read a CSV or Excel file. The header is the first row that is as wide as the data."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over {MAX_BYTES // 10**6} MB. Use a sample of its rows.")
    table = parse_table(path.name, path.read_bytes(), header_optional=header_optional)
    return replace(table, path=path)


def parse_table(name: str, content: bytes, *, header_optional: bool = False) -> Table:
    is_spreadsheet = name.lower().endswith(_SPREADSHEETS)
    rows, decimal_comma, notes = (_read_sheet if is_spreadsheet else _read_text)(name, content)
    numbered = [(line, row) for line, row in enumerate(rows, 1) if any(map(_is_filled, row))]
    filled = [sum(map(_is_filled, row)) for _, row in numbered[:_HEAD_LINES]]
    if len(numbered) < 2 or max(filled) < 2:
        raise InputError(
            f"{name} holds no table. It needs a header and rows of two or more columns."
        )
    start = next(at for at, n in enumerate(filled) if n >= max(2, 0.75 * np.median(filled)))
    if start:
        notes.append(
            f"The header was found on line {numbered[start][0]}; the lines above were skipped."
        )
    header, body = numbered[start][1], numbered[start + 1 :]
    if header_optional and any(_shown(cell).lstrip("-").isdecimal() for cell in header):
        header, body = [f"column {at + 1}" for at in range(len(header))], numbered[start:]
    for line, row in body:
        if len(row) > len(header) and any(map(_is_filled, row[len(header) :])):
            raise InputError(
                f"{name}, row {line}, has {len(row)} cells under a header of {len(header)}. Put "
                "quotes around values that contain the separator."
            )
    cells = pd.DataFrame([row for _, row in body if row != header], dtype=object)
    cells = cells.reindex(columns=range(len(header)))
    names = distinct_names(_shown(cell) or f"column {at + 1}" for at, cell in enumerate(header))
    columns = [_column(title, cells[at], decimal_comma) for at, title in enumerate(names)]
    kept = tuple(itertools.compress(columns, map(_is_filled, header)))
    if unnamed := [column.name for column in columns if column.levels and column not in kept]:
        notes.append(f"Without a header, and not used: {', '.join(unnamed)}.")
    return Table(name, kept, tuple(notes), hashlib.sha256(content).hexdigest())


def parse_number(text: str) -> float | None:
    """A number as people type it, or None."""
    key = _key(text)
    return None if isinstance(key, str) else key


def _read_text(name: str, content: bytes) -> tuple[Rows, bool, list[str]]:
    def rows(text: str, separator: str) -> list[list[str]]:
        return list(
            csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        )

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in rows(head, separator) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    try:
        text = content.decode("utf-8-sig")
        head = "\n".join(text[:100_000].splitlines()[:_HEAD_LINES])
        separator = max(_SEPARATORS, key=regularity)
        parsed = rows(text, separator)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not UTF-8 text. Save it as “CSV UTF-8” or as .xlsx."
        ) from error
    except csv.Error as error:
        raise InputError(
            f"{name} cannot be read as CSV ({error}). Look for a stray quote."
        ) from error
    width = regularity(separator)[1] or 2
    for line, row in enumerate(parsed, 1):
        for cell in (cell for cell in row if "\n" in cell):
            if cell.count(separator) >= cell.rstrip().count("\n") * (width - 1) > 0:
                raise InputError(
                    f"{name}, row {line}, opens a quote that swallows the rows after it. Close "
                    "or remove it."
                )
    return parsed, separator != ",", []


def _read_sheet(name: str, content: bytes) -> tuple[Rows, bool, list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            check_size(zipfile.ZipFile(io.BytesIO(content)), name, 10 * MAX_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(each, load_merged_cells=False) for each in visible)
        sheet = max(sheets, key=lambda each: each.height, default=None)
        cells = sheet.to_python() if sheet else []
    except CalamineError as error:
        raise InputError(
            f"{name} is not a spreadsheet that can be read. Save it as .xlsx."
        ) from error
    if len(cells) < 2 and (
        hidden := [each.name for each in worksheets if each.name not in visible]
    ):
        raise InputError(
            f"{name} has no table on a visible sheet. Unhide the one to read: {listed(hidden)}."
        )
    rows = [[cell if _is_number(cell) else str(cell) for cell in row] for row in cells]
    typed = (cell for row in rows[:_HEAD_LINES] for cell in row if isinstance(cell, str))
    notes = []
    if sheet and len(worksheets) > 1:
        notes.append(f"The longest visible sheet, {sheet.name}, was read.")
    return rows, _has_decimal_comma(typed, default=False), notes


def _has_decimal_comma(texts: Iterable[str], default: bool) -> bool:
    """Only its neighbours can tell 1,234 from 1.234: values such as 0.5 or 0,5 settle it."""
    marks = Counter(
        found[1] or found[2] for text in texts if (found := _PLAINLY_DECIMAL.fullmatch(text))
    )
    return marks[","] > marks["."] if marks else default


def _column(name: str, cells: pd.Series, decimal_comma: bool) -> Column:
    if cells.dtype.kind in "iuf":  # numbers already
        codes, found = pd.factorize(cells.where(np.isfinite(cells)), sort=True)
        numbers = found.to_numpy(float)
        return Column(name, codes, tuple(map(_shown, numbers.tolist())), numbers, ())
    raw, found = pd.factorize(cells)
    distinct = [float(cell) if _is_number(cell) else _shown(str(cell)) for cell in found]
    texts = [cell for cell in distinct if isinstance(cell, str)]
    decimal_comma = _has_decimal_comma(texts, decimal_comma)
    others = [text for text in texts if text.casefold() not in _MISSING_WORDS]
    # Among codes such as EU and AS, NA is North America or Namibia.
    na_is_code = len(others) > 1 and all(re.fullmatch("[A-Z]{2}", text) for text in others)
    groups: dict[Cell, list[int]] = {}
    commonest_first = np.argsort(-np.bincount(raw[raw >= 0]), kind="stable")
    for at in commonest_first.tolist():
        if not isinstance(cell := distinct[at], str):
            if math.isfinite(cell):
                groups.setdefault(cell, []).append(at)
        elif cell.casefold() not in _MISSING_WORDS or (cell == "NA" and na_is_code):
            groups.setdefault(_key(cell, decimal_comma), []).append(at)
    keys = sorted(groups, key=lambda key: (isinstance(key, str), key))
    codes, levels, merged = np.full(len(distinct) + 1, MISSING), [], []
    for position, key in enumerate(keys):
        codes[groups[key]] = position
        written = tuple(dict.fromkeys(distinct[at] for at in groups[key]))
        levels.append(_shown(written[0] if isinstance(key, str) else key))
        if len(written) > 1:
            merged.append(tuple(map(_shown, written)))
    numbers = np.array([np.nan if isinstance(key, str) else key for key in keys])
    return Column(name, codes[raw], tuple(levels), numbers, tuple(merged))


def _key(text: str, decimal_comma: bool = False) -> Cell:
    """A number, or else text without its case, its stray spaces and a final full stop."""
    bare = re.sub(r"[\s$€£%']", "", unicodedata.normalize("NFKC", text)).replace("−", "-")
    bare = re.sub(r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2", bare)  # accountants' negatives
    if found := _PLAINLY_DECIMAL.fullmatch(bare):
        decimal_comma = (found[1] or found[2]) == ","
    grouping, point = (".", ",") if decimal_comma else (",", ".")
    if grouping not in bare or re.fullmatch(
        rf"[-+]?\d{{1,3}}([{grouping}]\d{{3}})+([{point}]\d*)?", bare
    ):
        bare = bare.replace(grouping, "").replace(point, ".")
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", bare, re.IGNORECASE):
            return float(bare)
    return folded(_shown(text)).replace("’", "'").removesuffix(".")


def _shown(cell: Cell) -> str:
    return tidy(_INVISIBLE.sub("", cell)) if isinstance(cell, str) else f"{cell:.12g}"


def _is_filled(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _is_number(cell: object) -> TypeGuard[float]:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
