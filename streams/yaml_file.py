"""YAML that a person wrote."""

import re
from pathlib import Path
from typing import Any

import yaml

from streams.errors import BadConfiguration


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
        problem = re.sub(r""" (['"])(?!<[a-z ]+>\1$).{3,}\1""", "", error.problem or "")
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadConfiguration(f"{origin} is not valid YAML: line {line}: {problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise BadConfiguration(f"{origin} is not valid YAML: {error}") from error


def read(path: Path) -> Any:
    try:
        return parse(path.read_bytes(), str(path))
    except OSError as error:
        raise BadConfiguration(f"{path}: {error.strerror}") from error
