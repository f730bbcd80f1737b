"""NAFS: each node weighs the hops by how far they move its features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from pyagc.models.base import BaseModel
from pyagc.models.smoothing import Smoother, dense_floats, row_blocks, smoother
from pyagc.ops.checks import check_choice, check_not_negative
from pyagc.utils.errors import InputError


class NAFS(BaseModel):
    """Node-adaptive feature smoothing on the undirected graph, without training.

    For each r, the hops ``(D^(r-1) A D^-r)^t X`` are averaged, with a softmax over their distances
    from X as each node's weights. Zhang et al., ICML 2022, arXiv 2206.08583.

    Args:
        K: The number of hops.
        r_list: The exponents r; by default 0, 0.1, ..., 0.5.
        ensemble: How the results for each r are joined: ``concat``, ``mean`` or ``max``.
        distance: ``cosine`` or ``euclidean``.
    """

    def __init__(
        self,
        K: int = 20,
        r_list: Sequence[float] | None = None,
        ensemble: str = "concat",
        distance: str = "cosine",
    ) -> None:
        super().__init__()
        check_not_negative(K=K)
        check_choice("ensemble", ensemble, ("concat", "mean", "max"))
        check_choice("distance", distance, ("cosine", "euclidean"))
        if r_list is not None and not (
            np.ndim(r_list) == 1 and len(r_list) and np.asarray(r_list).dtype.kind in "iuf"
        ):
            raise InputError(
                f"r_list must be a list of numbers, such as [0.3]; got {r_list!r}.", option="r_list"
            )
        self.K, self.ensemble, self.distance = K, ensemble, distance
        self.r_list = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5] if r_list is None else list(r_list)

    @torch.no_grad()
    def embed(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """``[n, f]``, or ``[n, f · len(r_list)]`` for ``concat``."""
        x = dense_floats(x)
        graph = smoother(edge_index, kwargs.get("edge_weight"), undirected=True)
        width, count = x.size(1), len(self.r_list)
        out = graph.zeros(x, width * count if self.ensemble == "concat" else width)
        for number, r in enumerate(self.r_list):
            z = self._smooth(x, graph, r)
            if self.ensemble == "concat":
                out[:, number * width : (number + 1) * width] = z
            elif self.ensemble == "mean":
                out.add_(z, alpha=1 / count)
            else:
                torch.maximum(out if number else z, z, out=out)
        return out

    def forward(self, x: Tensor, edge_index: Tensor, **kwargs: Any) -> Tensor:
        """The same as :meth:`embed`."""
        return self.embed(x, edge_index, **kwargs)

    def _smooth(self, x: Tensor, graph: Smoother, r: float) -> Tensor:
        """The weighted mean of the hops, by a running softmax that stores only the last."""
        # (D^(r-1) A D^-r)^t = D^r (D⁻¹ A)^t D^-r
        scale = graph.degrees(x).pow(r)[:, None]
        walked, out = torch.div(x, scale, out=graph.zeros(x)), graph.zeros(x)
        log_total = x.new_full((len(x), 1), -torch.inf)
        for power in range(self.K + 1):
            if power:
                walked = graph.hop(walked, "rw", 1.0, x, 0.0)
            for rows in row_blocks(*x.shape):
                hop = walked[rows] * scale[rows]
                distance = self._distance(hop, x[rows])[:, None]
                log_total[rows] = torch.logaddexp(log_total[rows], distance)
                out[rows].lerp_(hop, (distance - log_total[rows]).exp())
        return out

    def _distance(self, hop: Tensor, x: Tensor) -> Tensor:
        return 1 - cosine_similarity(hop, x) if self.distance == "cosine" else (hop - x).norm(dim=1)
