"""From a PE file's bytes to its raw columns. The agent runs this in a worker process only."""

import pefile

from models.features.executable_columns import (
    DOS_HEADER,
    FILE_HEADER,
    OPTIONAL_HEADER,
    Columns,
    library_columns,
)
from streams.errors import BadInput

_DIRECTORIES = [
    pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"],
    pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_EXPORT"],
]


def read_columns(data: bytes) -> Columns:
    """Raises BadInput for anything but a whole PE file."""
    if not data.startswith(b"MZ"):
        raise BadInput("it is not a Windows executable")
    try:
        pe = pefile.PE(data=data, fast_load=True)
        _require_whole(pe, len(data))
        pe.parse_data_directories(_DIRECTORIES)
    except pefile.PEFormatError as error:
        raise BadInput(f"its headers are broken or cut short ({error.value})") from error
    imports = getattr(pe, "DIRECTORY_ENTRY_IMPORT", [])
    exports = getattr(pe, "DIRECTORY_ENTRY_EXPORT", None)
    return {
        **{field: getattr(pe.DOS_HEADER, field) for field in DOS_HEADER},
        **{field: getattr(pe.FILE_HEADER, field) for field in FILE_HEADER},
        # A 64-bit header has no BaseOfData.
        **{field: getattr(pe.OPTIONAL_HEADER, field, 0) for field in OPTIONAL_HEADER},
        "filesize": len(data),
        "counter_dll": len(imports),
        "counter_api": sum(len(entry.imports) for entry in imports),
        "counter_export": len(exports.symbols) if exports else 0,
        **library_columns({entry.dll.lower().decode("latin-1") for entry in imports}),
    }


def _require_whole(pe: pefile.PE, size: int) -> None:
    """pefile reads a cut file without complaint, and its lost imports would skew the score."""
    ends = [
        part.PointerToRawData + part.SizeOfRawData for part in pe.sections if part.SizeOfRawData
    ]
    needed = max([pe.OPTIONAL_HEADER.SizeOfHeaders, *ends])
    if size < needed:
        raise BadInput(
            f"it is cut short: its headers describe {needed:,} bytes, and it has {size:,}"
        )
