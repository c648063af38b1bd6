"""A table that a person typed, or saved from a spreadsheet."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

from streams.errors import BadConfiguration

MAX_BYTES = 16 << 20
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50

Rows = list[tuple[int, list[str]]]


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadConfiguration(f"{path} is over {MAX_BYTES >> 20} MiB")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise BadConfiguration(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadConfiguration(f"{path} is not UTF-8 text: save it as CSV in UTF-8") from error
    if not text.strip():
        raise BadConfiguration(f"{path} is empty")
    return text


def read_rows(path: Path, is_first: Callable[[list[str]], bool], wanted: str) -> Rows:
    """The rows that are not empty, from the first that fits on, with their lines' numbers.

    Cells are in lower case. What stands above that row is a title, and that row's delimiter holds.
    """
    text = read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        rows: Rows = []
        try:
            for raw in reader:
                cells = [cell.strip().lower() for cell in raw]
                if any(cells) if rows else is_first(cells):
                    rows.append((reader.line_num, cells))
                elif not rows and reader.line_num > _HEADER_WITHIN_ROWS:
                    break
        except csv.Error as error:
            raise BadConfiguration(f"{path}, line {reader.line_num}: {error}") from error
        if rows:
            return rows
    raise BadConfiguration(f"{path}, line 1: expected {wanted}")
