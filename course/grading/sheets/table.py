"""Reads a table from a file, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from course.files import digest
from course.grading.names import squashed
from shared.settings import SetupError

MOST_BYTES = 20 * 1024**2
MOST_UNPACKED_BYTES = 5 * MOST_BYTES
MOST_TITLE_ROWS = 20
MOST_COLUMNS = 2000
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
Row = list[str]
Lines = list[tuple[int, Row]]
IsHeader = Callable[[Row, Row], bool]


@dataclass
class Sheet:
    path: Path
    header: Row
    rows: list[Row]
    lines: list[int]
    separator: str = ""

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {squashed(cell): index for index, cell in reversed(list(enumerate(self.header)))}

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` that is a heading."""
        return next((self._columns[key] for key in map(squashed, names) if key in self._columns), None)

    def cell(self, row: Row, *names: str) -> str:
        position = self.column(*names)
        # An apostrophe is how a cell that starts like a formula is kept as text.
        return "" if position is None else re.sub(r"^'(?=[-=+@])", "", row[position])

    def numbered(self) -> Iterator[tuple[str, Row]]:
        """Each row, after the words that say where it is."""
        return ((f"{self.path}, line {line}", row) for line, row in zip(self.lines, self.rows, strict=True))


def number(text: str, where: str) -> float:
    """With a decimal point or comma."""
    text = unicodedata.normalize("NFKC", text)
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        raise SetupError(f"{where}: {text!r} is not a number.")
    return float(text.replace(",", "."))


def _text_of(path: Path) -> str:
    from charset_normalizer import from_path

    found = from_path(path, cp_isolation=ENCODINGS, threshold=0.5).best()
    if found is None:
        raise SetupError(f'{path} is not text that can be read. Save it as "CSV UTF-8", or as .xlsx.')
    return str(found).replace("\xa0", " ")


def _csv_lines(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise SetupError(
                f"{path}, line {line}: a quotation mark is not closed where its cell ends."
            ) from None


def _as_shown(cell: Any) -> str:
    if isinstance(cell.value, int | float):
        return f"{100 * cell.value:.15g}%" if "%" in cell.number_format else f"{cell.value:.15g}"
    return "" if cell.value is None else str(cell.value).replace("\xa0", " ").strip()


def _worksheets(path: Path) -> dict[str, Lines]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES // 1024**2} MB")
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        found = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Not every program states them truly.
            rows = ([_as_shown(cell) for cell in row[:MOST_COLUMNS]] for row in sheet.iter_rows())
            found[sheet.title] = [(line, row) for line, row in enumerate(rows, 1) if any(row)]
        return found
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise SetupError(f"{path} cannot be read as a workbook: {error}.") from None


def _header_at(lines: Lines, is_header: IsHeader) -> int | None:
    """A title may hold a heading's word, so the widest row that fits is the header."""
    rows = [row for _line, row in lines[: MOST_TITLE_ROWS + 1]]
    fitting = [n for n, row in enumerate(rows[:MOST_TITLE_ROWS]) if is_header(row, [*rows, []][n + 1])]
    return max(fitting, key=lambda n: sum(map(bool, rows[n])), default=None)


def read_sheet(path: Path, is_header: IsHeader, expected: str) -> Sheet:
    """`is_header` gets a row and the one after it. Title rows above the header, and empty rows, are dropped."""
    if path.stat().st_size > MOST_BYTES:
        raise SetupError(f"{path} is larger than {MOST_BYTES // 1024**2} MB.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise SetupError(f"{path} is in a format that is not read. Save it as .xlsx or as CSV.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    if is_workbook:
        readings = _worksheets(path)
    else:
        text = _text_of(path)
        readings = {
            s: list(islice(_csv_lines(path, text, s, False), MOST_TITLE_ROWS + 1)) for s in SEPARATORS
        }
    headers = {key: at for key, lines in readings.items() if (at := _header_at(lines, is_header)) is not None}
    if not headers:
        raise SetupError(f"{path} has no header row with {expected}.")
    if is_workbook and len(headers) > 1:
        raise SetupError(f"{path} has several sheets that fit: {', '.join(headers)}. Keep one.")
    cells = {key: readings[key][at][1] for key, at in headers.items()}
    key = max(cells, key=lambda one: (sum(map(bool, cells[one])), len(cells[one])))
    lines = readings[key] if is_workbook else list(_csv_lines(path, text, key, strict=True))
    (_line, header), *body = lines[headers[key] :]
    rows, numbers = [row for _line, row in body], [line for line, _row in body]
    return _squared(Sheet(path, header, rows, numbers, "" if is_workbook else key))


def _squared(sheet: Sheet) -> Sheet:
    """Every row as wide as the header, less the empty columns at either side."""
    named = [index for index, cell in enumerate(sheet.header) if cell]
    first, end = named[0], named[-1] + 1
    for where, row in sheet.numbered():
        if any(row[end:]):
            if len(named) > 1:
                raise SetupError(f"{where}: more cells than headings. Does a comma need quotes?")
            row[first] = ", ".join(filter(None, row[first:]))
        row[:] = (row + [""] * end)[first:end]
    sheet.header = sheet.header[first:end]
    return sheet


def read_strictly(path: Path, columns: dict[str, tuple[str, ...]]) -> Sheet:
    """For a sheet of the instructor's decisions. Each heading is one of `columns`, and is renamed to its key."""
    known = {squashed(name): column for column, names in columns.items() for name in (column, *names)}
    listed = ", ".join(columns)
    sheet = read_sheet(
        path, lambda row, _next: len(known.keys() & map(squashed, row)) >= 2, f"the columns {listed}"
    )
    header: Row = []
    for index, cell in enumerate(sheet.header):
        column = known.get(squashed(cell), "")
        if not column and (cell or any(row[index] for row in sheet.rows)):
            which = repr(cell) if cell else f"number {index + 1}, which has no heading,"
            raise SetupError(f"{path}: the column {which} is not understood. The columns are {listed}.")
        if column and column in header:
            raise SetupError(f"{path}: the column {cell!r} is a second {column} column.")
        header.append(column)
    return Sheet(path, header, sheet.rows, sheet.lines, sheet.separator)


def version_code(fingerprints: Iterable[str]) -> str:
    """For a `version` column. It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"v{digest(repr(sorted(fingerprints)).encode())[:5]}"


def beside_the_results(out: Path, name: str) -> list[Path]:
    """A sheet that the instructor keeps with the results, under each ending that Excel may have given it."""
    return [path for ending in ("csv", "xlsx", "txt") if (path := out / f"{name}.{ending}").is_file()]
