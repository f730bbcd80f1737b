"""Amounts of memory as people type them."""

import re

from pyagc.utils.errors import InputError

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?)b?|b)?", re.IGNORECASE)


def parse_size(size: str | float) -> int:
    """Bytes from a number, or from text such as ``3GiB`` (powers of 1024) or ``500MB``."""
    match = _SIZE.fullmatch(str(size).strip())
    if match is None or float(match[1]) == 0:
        raise InputError(
            f"Cannot read {size!r} as an amount of memory. Write it like 3GiB.",
            option="memory_limit",
        )
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)
