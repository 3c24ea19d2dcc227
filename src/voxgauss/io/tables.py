"""Lists in text files, as toolkits write them and as spreadsheets save them."""

import contextlib
import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, accessing, as_path

Row: TypeAlias = tuple[int, list[str]]  # a line number and its cells

_DELIMITERS = ("\t", ";", ",", None)  # None is any run of white space
_LONGEST_LINE = 2**16
_SAMPLE_LINES = 1000
_MOST_TITLE_ROWS = 10
_REMARKS = ("#", "sep=")  # a comment, and the line that tells Excel the delimiter
_FORMULA = re.compile(r"'*[=+\-@]")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    """Undo `as_text_cell`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def read_number(cell: str) -> float:
    """Read a number, with a decimal comma or point."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise VoxgaussError(f"{cell!r} is not a number") from None


def line_error(path: FilePath, line: int, cause: object) -> VoxgaussError:
    """Return the error for a fault on one line of a list."""
    return VoxgaussError(f"{path}, line {line}: {cause}")


@contextlib.contextmanager
def on_line(path: FilePath, line: int) -> Iterator[None]:
    """Give this line in any error that the block raises."""
    try:
        yield
    except VoxgaussError as error:
        raise line_error(path, line, error) from error


def read_lines(path: FilePath) -> Iterator[str]:
    """Yield the lines of a UTF-8 file."""
    with accessing(path), open(as_path(path), encoding="utf-8-sig") as file:
        lines = iter(functools.partial(file.readline, _LONGEST_LINE), "")
        try:
            for number, line in enumerate(lines, 1):
                if len(line) == _LONGEST_LINE or "\0" in line:
                    raise line_error(path, number, "this is not a list in UTF-8 text")
                yield line
        except UnicodeDecodeError as error:
            raise VoxgaussError(f"{path}: not a list in UTF-8 text; save it as UTF-8") from error


class Table:
    """The rows of a list, read once from top to bottom.

    `headings` gives, for each column that the caller knows, the titles that it may have, the
    likeliest first and without case or punctuation. A row that titles all of `required` is the
    header, and `columns` then maps each known column to its place. With no header `columns` is
    empty, the delimiter is the first that gives `width` cells, and `sample` shows what they hold.
    """

    def __init__(
        self,
        path: FilePath,
        headings: Mapping[str, Sequence[str]],
        required: Sequence[str],
        width: int = 2,
    ) -> None:
        self.path = path
        self.columns: dict[str, int] = {}
        self._header: Row = (0, [])
        lines = read_lines(path)
        head = list(itertools.islice(lines, _SAMPLE_LINES))
        self._lines = itertools.chain(head, lines)
        splits = {delimiter: _sample(head, delimiter) for delimiter in _DELIMITERS}
        for delimiter, rows in splits.items():
            if found := _find_header(rows, headings, required):
                self.delimiter, (self._header, self.columns) = delimiter, found
                break
        else:
            self.delimiter = max(splits, key=lambda key: min(_first_width(splits[key]), width))
        self.sample = [cells for line, cells in splits[self.delimiter] if line > self._header[0]]
        if not self.sample:
            raise VoxgaussError(f"{path}: the list has no rows that can be read")

    def __iter__(self) -> Iterator[Row]:
        """Yield the rows below the header, all of one width."""
        header_line, header = self._header
        width = len(header or self.sample[0])
        for line, cells in _split(self._lines, self.delimiter, self.path):
            if line <= header_line or cells == header:
                continue
            if len(cells) != width:
                if len(cells) > width or not header:
                    raise line_error(self.path, line, f"{len(cells)} columns, expected {width}")
                cells.extend([""] * (width - len(cells)))
            yield line, cells


def _split(lines: Iterable[str], delimiter: str | None, path: FilePath) -> Iterator[Row]:
    """Yield the rows that are neither blank nor comments, without their empty last cells."""
    if delimiter is None:
        for line, cells in enumerate(map(str.split, lines), 1):
            if cells and cells[0] != "#":
                yield line, cells
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith(_REMARKS)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise line_error(path, reader.line_num, f"a quote is not closed ({error})") from error


def _sample(head: list[str], delimiter: str | None) -> list[Row]:
    try:
        return list(_split(head, delimiter, ""))
    except VoxgaussError:
        return []


def _first_width(rows: list[Row]) -> int:
    return len(rows[0][1]) if rows else 0


def _find_header(
    rows: list[Row], headings: Mapping[str, Sequence[str]], required: Sequence[str]
) -> tuple[Row, dict[str, int]] | None:
    """Return the header and its columns. Only narrower rows, such as a title, may precede it."""
    widest_above = 0
    for line, cells in rows[:_MOST_TITLE_ROWS]:
        titles = [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]
        columns: dict[str, int] = {}
        for column, known in headings.items():
            places = (titles.index(title) for title in known if title in titles)
            if free := [place for place in places if place not in columns.values()]:
                columns[column] = free[0]
        filled = sum(map(bool, cells))
        if filled > widest_above and all(column in columns for column in required):
            return (line, cells), columns
        widest_above = max(widest_above, filled)
    return None
