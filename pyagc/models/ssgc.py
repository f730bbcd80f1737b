"""SSGC: the mean of the features over 1 to K hops."""

from typing import Any

from pyagc.models.filtering import FilterModel
from pyagc.ops.checks import check_not_negative, check_positive


class SSGC(FilterModel):
    """``Z = αX + (1 - α) / K · Σ Â^t X`` over t from 1 to K, without training.

    Zhu and Koniusz, ICLR 2021, OpenReview CYO5T-YjWZV.

    Args:
        alpha: The share of a node's own features.
        K: The number of hops.
        cached: Whether every call returns the first result, until :meth:`reset_parameters`.
        add_self_loops: Whether Â has a loop on each node.
        **kwargs: For ``MessagePassing``.
    """

    def __init__(
        self,
        alpha: float,
        K: int = 1,
        cached: bool = False,
        add_self_loops: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(K, cached, add_self_loops, **kwargs)
        check_positive(K=K)
        check_not_negative(alpha=alpha)
        self.alpha = alpha

    def coefficients(self) -> list[float]:
        """`alpha` for the features, and equal shares of the rest for the hops."""
        return [self.alpha] + [(1 - self.alpha) / self.K] * self.K

    def __repr__(self) -> str:
        return f"{type(self).__name__}(alpha={self.alpha}, K={self.K})"
