"""The method ``polynormer`` on a typed graph."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyagc.encoders.hetero_polynormer import HeteroPolynormer
from pyagc.graph import Graph
from pyagc.methods.polynormer import POLYNORMER, Contrastive
from pyagc.methods.published import Published
from pyagc.methods.typed.flat import RELATIONS
from pyagc.transforms import GSSLTransform
from pyagc.utils.errors import unknown_name
from pyagc.utils.runtime import Runtime

_OPTIONS = ("global_layers", "dropout", "heads", "beta")


class _OnFlatGraph(nn.Module):
    """Hands the nodes and edges of a flat graph to a :class:`HeteroPolynormer`, type by type."""

    supports_edge_weight = True

    def __init__(self, typed: HeteroPolynormer, relations: list[str]) -> None:
        super().__init__()
        self.typed, self.relations = typed, relations

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        node_type: Tensor,
        relations: Tensor,
        edge_weight: Tensor | None = None,
    ) -> Tensor:
        types = list(self.typed.widths)
        rows = [(node_type == number).nonzero().ravel() for number in range(len(types))]
        place = torch.empty_like(node_type)
        for own in rows:
            place[own] = torch.arange(len(own), device=x.device)
        edges, weights, (sources, targets) = {}, {}, node_type[edge_index]
        for key in self.typed.edge_types:
            is_in = (relations >> self.relations.index(key[1]) & 1).bool()
            is_in &= (sources == types.index(key[0])) & (targets == types.index(key[2]))
            edges[key] = place[edge_index[:, is_in]]
            if edge_weight is not None:
                weights[key] = edge_weight[is_in]
        z = self.typed(dict(zip(types, (x[own] for own in rows), strict=True)), edges, weights)
        return torch.cat(list(z.values()))[torch.cat(rows).argsort()]


class TypedContrastive(Contrastive):
    """Trains a :class:`~pyagc.encoders.HeteroPolynormer`, unless another encoder is asked for."""

    def __init__(
        self, settings: Mapping[str, Any], runtime: Runtime, schema: Mapping[str, Any]
    ) -> None:
        super().__init__(settings, runtime)
        self.schema = schema

    @property
    def _is_typed(self) -> bool:
        return self.settings["encoder"] == "polynormer"

    def fit(self, graph: Graph, n_clusters: int | None) -> Any:
        if not (self.settings["adapt"] and self.settings["compress"] > 0):
            POLYNORMER.check(graph)
        fields = graph.fields if self._is_typed else graph.fields.only(())
        return super().fit(replace(graph, fields=fields), n_clusters)

    def make_encoder(self, out_channels: int | None = None) -> nn.Module:
        if not self._is_typed:
            return super().make_encoder(out_channels)
        settings, relations = self.settings, self.schema["relations"]
        if unknown := [name for name in settings["encoder_options"] if name not in _OPTIONS]:
            raise unknown_name("typed polynormer option", unknown[0], _OPTIONS, "settings")
        edge_types = dict.fromkeys(
            key for name, (a, b) in relations.items() for key in ((a, name, b), (b, name, a))
        )
        typed = HeteroPolynormer(
            dict.fromkeys(self.schema["types"], self.in_channels),
            settings["hidden_channels"],
            out_channels or self.width,
            list(edge_types),
            settings["num_layers"],
            **settings["encoder_options"],
        )
        return _OnFlatGraph(typed, list(relations))

    def adapted(self, graph: Graph) -> Graph:
        return replace(super().adapted(graph), fields=graph.fields)

    def _with_inputs(self, graph: Graph, x: np.ndarray) -> Graph:
        return Published._preprocessed(self, replace(graph, features=x))

    def _view(self) -> GSSLTransform:
        view = super()._view()
        return GSSLTransform(view.p_feat_mask, view.p_edge_drop, edge_attrs=[RELATIONS])


METHODS = [replace(POLYNORMER, typed=TypedContrastive)]
