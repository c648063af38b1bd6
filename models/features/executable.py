"""The triage model's inputs and classes. The encoding needs no statistics of any data set."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.features.executable_columns import COLUMNS, LIBRARIES
from models.weights import Floats

GROUPS = (
    *("APT28", "APT29", "APT30", "Carbanak", "Desert Falcon", "Hurricane Panda", "Lazarus Group"),
    *("Mirage", "Patchwork", "Sandworm", "Shiqiang", "Transparent Tribe", "Violin Panda"),
    *("Volatile Cedar", "Winnti Group"),
)
CLASSES = ("harmless", "malware", *GROUPS)

# A row for each file and a column for each of COLUMNS, with NaN where a table lacks the column.
Raw = NDArray[np.float64]


class _Encoding(NamedTuple):
    column: str
    names: list[str]
    apply: Callable[[Raw], NDArray[np.generic]]  # from one column to one for each name


def _logarithm(column: str) -> _Encoding:
    # Every column is unsigned, so the signed logarithm is the plain one.
    return _Encoding(column, ["log"], lambda values: np.log1p(values) / 10)


def _soft_bins(column: str, powers_of_two: Iterable[int], width: int = 1) -> _Encoding:
    centres = np.array(list(powers_of_two))
    return _Encoding(
        column,
        [f"near 2^{centre}" for centre in centres],
        lambda values: np.maximum(0, 1 - np.abs(np.log2(1 + values) - centres) / width),
    )


def _one_hot(column: str, *usual: int) -> _Encoding:
    return _Encoding(column, [f"is {value}" for value in usual], lambda values: values == usual)


def _bits(column: str, *bits: int) -> _Encoding:
    return _Encoding(
        column,
        [f"bit {bit}" for bit in bits],
        lambda values: values.astype(np.int64) >> np.array(bits) & 1,
    )


_SIZES = ("filesize", "SizeOfImage", "SizeOfCode", "SizeOfInitializedData", "AddressOfEntryPoint")
_ENCODINGS = (
    *(_logarithm(column) for column in COLUMNS if column not in LIBRARIES),
    *(_soft_bins(column, range(10, 25)) for column in _SIZES),
    _soft_bins("BaseOfData", range(12, 25, 2), width=2),
    _soft_bins("counter_api", range(11)),
    _soft_bins("counter_dll", range(6)),
    _soft_bins("counter_export", range(9)),
    _bits("Characteristics", 0, 2, 3, 5, 7, 8, 9, 10, 11, 13, 15),
    _bits("DllCharacteristics", 0, 5, 6, 8, 10, 12, 14, 15),
    _one_hot("e_cblp", 80, 128, 144),
    _one_hot("e_lfanew", 64, 128, *range(176, 289, 8)),
    _one_hot("Machine", 0x14C, 0x8664),
    _one_hot("NumberOfSections", *range(1, 11)),
    _one_hot("MajorLinkerVersion", 2, *range(5, 13), 14, 48),
    _one_hot("MinorLinkerVersion", 0, 10, 25),
    _one_hot("MajorOperatingSystemVersion", 1, 4, 5, 6, 10),
    _one_hot("MinorOperatingSystemVersion", 0, 1, 2),
    _one_hot("MajorSubsystemVersion", 4, 5, 6, 10),
    _one_hot("MajorImageVersion", 0, 1, 5, 6),
    _one_hot("Subsystem", 1, 2, 3),
    _one_hot("ImageBase", 0x10000, 0x400000, 0x1000000, 0x10000000),
    _one_hot("BaseOfCode", 0x1000, 0x2000),
    _one_hot("SectionAlignment", 0x1000, 0x2000),
    _one_hot("FileAlignment", 0x200, 0x1000),
    _one_hot("SizeOfHeaders", 0x200, 0x400, 0x1000),
    _one_hot("SizeOfStackReserve", 0x40000, 0x100000, 0x200000),
    _one_hot("SizeOfStackCommit", 0x1000, 0x2000, 0x4000),
    *(_one_hot(column, 0) for column in ("CheckSum", "SizeOfUninitializedData", "SizeOfCode")),
    *(_one_hot(column, 0) for column in ("AddressOfEntryPoint", "NumberOfSymbols")),
    *(_one_hot(library, 1) for library in LIBRARIES),
    _one_hot("kernel32.dll", 0),  # tells "imports nothing" from "the imports are not known"
)
FEATURES = tuple(f"{each.column} {name}" for each in _ENCODINGS for name in each.names)


def raw_rows(files: Iterable[Mapping[str, float]]) -> Raw:
    rows = [[file.get(column, np.nan) for column in COLUMNS] for file in files]
    return np.array(rows, dtype=np.float64).reshape(-1, len(COLUMNS))


def encode(raw: Raw) -> Floats:
    """A feature row for each raw row. All features of a missing column are zero."""
    known, values = ~np.isnan(raw), np.nan_to_num(raw)
    parts = []
    for encoding in _ENCODINGS:
        at = [COLUMNS.index(encoding.column)]
        parts.append((encoding.apply(values[:, at]) * known[:, at]).astype(np.float32))
    return np.hstack(parts)


def feature_row(columns: Mapping[str, float]) -> Floats:
    return encode(raw_rows([columns])).ravel()
