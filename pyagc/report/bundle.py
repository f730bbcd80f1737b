"""The page's script: its modules as one, since an offline file cannot import any."""

import re
from collections.abc import Iterator
from importlib.resources import files

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def bundle() -> str:
    """Each module after those that it imports. They share one scope, so no two may share a name."""
    return "\n".join(_modules("main.js", set()))


def _modules(name: str, seen: set[str]) -> Iterator[str]:
    if name not in seen:
        seen.add(name)
        text = (files("pyagc.report") / "script" / name).read_text(encoding="utf-8")
        for other in _IMPORT.findall(text):
            yield from _modules(other, seen)
        yield _EXPORT.sub("", _IMPORT.sub("", text))
