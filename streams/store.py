"""Opening a service's SQLite file: one writer, and a format version."""

import fcntl
import os
import sqlite3
from pathlib import Path
from tempfile import NamedTemporaryFile

from streams.errors import VedetteError


class Store:
    def __init__(self, path: Path, version: int, schema: str, writer: bool = True) -> None:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = path.with_suffix(".lock").open("a")
            if writer:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.db = sqlite3.connect(path)
            (found,) = self.db.execute("PRAGMA user_version").fetchone()
            if found not in (0, version):
                raise VedetteError(f"{path} has format {found}, not {version}: upgrade Vedette")
            if not found:
                self.db.execute("PRAGMA journal_mode = WAL")
                self.db.executescript(f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT")
        except BlockingIOError:
            raise VedetteError(f"{path} is in use by another process") from None
        except (OSError, sqlite3.Error) as error:
            raise VedetteError(f"cannot open the state in {path}: {error}") from error

    def close(self) -> None:
        self.db.close()
        self._lock.close()


def replace_file(path: Path, data: bytes) -> None:
    """A reader sees the old content or the new, also after a power cut."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        draft.write(data)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
