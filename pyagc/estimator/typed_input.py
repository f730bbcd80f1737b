"""A typed graph as a model reads it: by the type that is clustered, and by its own columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from pyagc.estimator.inputs import as_graph
from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.utils.errors import InputError
from pyagc.utils.spelling import spell


def focused(graph: Graph, node_type: str | None, relation_weight: Any = None) -> Graph:
    """The nodes of `node_type`. Both options are errors on a graph without types."""
    if isinstance(graph, TypedGraph):
        return graph.focused(node_type)
    for option, value in ("node_type", node_type), ("relation_weight", relation_weight):
        if value:
            raise InputError(
                f"{spell(option)} needs a typed graph, and this one has one type of node and of "
                f"link. Give a table per type with {spell('nodes')}, or name the kinds of link "
                f"with {spell('relation_column')}.",
                option=option,
            )
    return graph


def transformers_of(graph: Graph) -> dict[str, FeatureTransformer]:
    """What made each type's features from its table."""
    types = graph.types if isinstance(graph, TypedGraph) else {}
    found = {name: nodes.transformer for name, nodes in types.items() if nodes.transformer}
    return cast(dict[str, FeatureTransformer], found)


def as_fitted(
    graph: Graph, focus: str | None, transformers: Mapping[str, FeatureTransformer]
) -> TypedGraph:
    """`graph` with the features that a model's `transformers` make, showing the type `focus`."""
    if not isinstance(graph, TypedGraph):
        raise InputError(
            "The model was fitted on a typed graph, and this one has no types. Read it as the "
            f"other was, such as with {spell('relation_column')} or a table per type."
        )
    types = dict(graph.types)
    for name in types.keys() & transformers.keys():
        read = as_graph(types[name], None, transformers[name])
        types[name] = replace(read, labels=types[name].labels, label_names=types[name].label_names)
    return TypedGraph.of(types, graph.relations, graph.info, focus)
