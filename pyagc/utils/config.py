"""Settings as people type them: YAML, in a file or as one value."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from pyagc.utils.errors import InputError


class _Loader(yaml.SafeLoader):
    """Reads ``1e-3`` as a number and ``None`` as null; YAML 1.1 takes both for text."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a repeated key, of which PyYAML would keep only the last."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise ValueError(
                    f"line {key.start_mark.line + 1} repeats the key {key.value!r}; keep one, or "
                    "make each an item of a list"
                )
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return node


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(None|none)$"), "Nn")


def parse_yaml(text: str | bytes, subject: str, remedy: str) -> Any:
    """The value that `text` spells; if none, an error about `subject` that ends in `remedy`."""
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{subject} is not valid YAML: {cause}. {remedy}") from error


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    remedy = "Write 'key: value' lines."
    try:
        content = parse_yaml(Path(path).read_bytes(), str(path), remedy)
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}. Check the path."
        raise InputError(message, kind="not_found") from error
    if not isinstance(content, dict | None):
        raise InputError(f"{path} holds no settings. {remedy}")
    return {str(key): value for key, value in (content or {}).items()}
