"""bfloat16 in kernels. Numba has no such type, so they get its bits, and compute in float32."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

_HALF = 16
_JUST_UNDER_A_HALF = 0x7FFF
_NAN = 0x7FC0


def widened(value: Any) -> Any:
    """In a kernel, the number that an array's `value` stands for."""
    raise TypeError("Only a kernel can call this.")


def narrowed(value: Any, array: np.ndarray) -> Any:
    """In a kernel, what stands for the number `value` in `array`, rounded as torch does."""
    raise TypeError("Only a kernel can call this.")


@overload(widened)
def _widened(value):  # type: ignore[no-untyped-def]
    if value != types.uint16:
        return lambda value: value
    return lambda value: np.uint32(np.uint32(value) << np.uint32(_HALF)).view(np.float32)


@overload(narrowed)
def _narrowed(value, array):  # type: ignore[no-untyped-def]
    if array.dtype != types.uint16:
        return lambda value, array: value

    def to_nearest_even(value, array):  # type: ignore[no-untyped-def]
        u32 = np.uint32
        bits = np.float32(value).view(u32)
        odd = u32(u32(bits >> u32(_HALF)) & u32(1))
        rounded = u32(u32(bits + odd + u32(_JUST_UNDER_A_HALF)) >> u32(_HALF))
        return np.uint16(u32(_NAN) if value != value else rounded)

    return to_nearest_even
