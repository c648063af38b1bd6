"""YAML that a person wrote."""

import re
from pathlib import Path
from typing import Any

import yaml

from streams.errors import BadConfiguration

_QUOTED, _TOKEN = re.compile(r""" (['"])(.*?)\1"""), re.compile(r"\\?.|<[a-z ]+>")


class _Loader(yaml.SafeLoader):
    """YAML lets a repeated key replace the first in silence, which would lose a setting."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for number, (key, _) in enumerate(node.value):
            if key.value in names[:number]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: {key.value!r} is set twice")
        return super().construct_mapping(node, deep)


def parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.reader.ReaderError as error:
        raise BadConfiguration(f"{origin}: {error.reason}; save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        # Its own text quotes the line, which may hold a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"line {line}: {_unquoted(error.problem)}"
    except yaml.YAMLError as error:
        problem = str(error)
    except (RecursionError, ValueError, KeyError) as error:
        problem = _unquoted(f"a value cannot be read: {error}")
    raise BadConfiguration(f"{origin} is not valid YAML: {problem}")


def _unquoted(problem: str | None) -> str:
    """Without the document's own words; the parser's, such as ':' and '<scalar>', stay."""
    return _QUOTED.sub(lambda quote: quote[0] if _TOKEN.fullmatch(quote[2]) else "", problem or "")


def read(path: Path) -> Any:
    try:
        return parse(path.read_bytes(), str(path))
    except OSError as error:
        raise BadConfiguration(f"{path}: {error.strerror}") from error
