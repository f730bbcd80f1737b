"""Numbers and text as they stand in the page. ``script/data.js`` unpacks them."""

from base64 import b64encode
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

BASE64_GROWTH = 4 / 3


def to_json(value: Any) -> str:
    """JSON that can stand inside a script element, whatever text it holds."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, separators=(",", ":"))


def size_of(value: Any) -> int:
    """The bytes that `value` takes in the page."""
    return len(to_json(value).encode(errors="replace"))


def width_of(largest: int) -> int:
    """The bytes that each of some whole numbers needs."""
    return max((int(largest).bit_length() + 7) // 8, 1)


def packed(numbers: np.ndarray) -> dict[str, Any]:
    """Whole numbers from 0, in as few bytes each as the largest needs."""
    width = width_of(numbers.max(initial=0))
    each = np.ascontiguousarray(numbers, "<u4").reshape(-1, 1).view(np.uint8)[:, :width]
    return {"width": width, "bytes": b64encode(each.tobytes()).decode()}


def hundredths(shares: np.ndarray) -> dict[str, Any]:
    """Figures from 0 to 1."""
    return packed(np.rint(100 * np.asarray(shares, float).clip(0, 1)))


def packed_lists(counts: np.ndarray, items: np.ndarray) -> dict[str, Any]:
    """A list for each node, one after another."""
    return {"counts": packed(counts), "items": packed(items)}
