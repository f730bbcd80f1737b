"""Tell a pickle without running it."""

import re
from pathlib import Path

from pyagc.io import text
from pyagc.io.limits import file_error

# Protocols 2 and up state their number. The older ones start with a dict, a list or a class.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|(?:\([dl]|[\]}]|c[\w.]+\n\w+\n)(?:p0\n|q\0)")
# The first member of torch.save's archive, or the number that its older form starts with.
_TORCH = re.compile(rb"PK\x03\x04.{26}[^/]*/data\.pkl|\x80\x02\x8a\nl\xfc\x9cF", re.DOTALL)
_SUFFIXES = (".pkl", ".pickle", ".gpickle", ".joblib")
_HEAD_BYTES = 512


def refuse_pickle(path: Path) -> None:
    """Raise an InputError that names the remedy, if the file is a pickle."""
    start = text.head(path, _HEAD_BYTES)
    if _TORCH.match(start):
        kind, loader = "a pickle from torch.save", "torch.load"
    elif _PICKLE.match(start) or text.plain_name(path).endswith(_SUFFIXES):
        kind, loader = "a pickle", "the library that saved it"
    else:
        return
    raise file_error(
        path,
        None,
        f"it is {kind}, which is never opened, since a pickle can run code",
        f"If you trust it, load it in Python with {loader} and pass the object to read_graph",
    )
