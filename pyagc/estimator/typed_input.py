"""A typed graph as a model reads it: by the type that is clustered, and by its own columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from pyagc.estimator.inputs import as_graph
from pyagc.features.name_words import words
from pyagc.features.stated import KNOWN
from pyagc.features.transformer import FeatureTransformer
from pyagc.graph import Graph
from pyagc.graph.typed import TypedGraph
from pyagc.utils.errors import InputError, quote, warn
from pyagc.utils.spelling import spell


def focused(graph: Graph, node_type: str | None, relation_weight: Any = None) -> Graph:
    """The nodes of `node_type`. Both options are errors on a graph without types."""
    if isinstance(graph, TypedGraph):
        shown = graph.focused(node_type)
        for name, nodes in graph.types.items():
            for column in nodes.info.columns if name not in shown.spans else ():
                if column.role in ("label", KNOWN) and column not in shown.info.columns:
                    warn(f"Ignored {quote(column.name)}: its type {quote(name)} is not clustered.")
        return shown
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


def under_names(graph: Graph, schema: Mapping[str, Any]) -> Graph:
    """`graph` with the names in a model's `schema`, since next month's files may have others.

    A type takes the missing name that shares a word with its own, or is the only one left. A
    relation takes the only missing one between the same types.
    """
    if not isinstance(graph, TypedGraph):
        return graph
    missing = [name for name in schema["types"] if name not in graph.types]
    strange = [name for name in graph.types if name not in schema["types"]]
    types, is_last = {}, len(missing) == len(strange) == 1
    for name in strange:
        alike = [old for old in missing if is_last or words(old)[:1] == words(name)[:1]]
        if len(alike) == 1:
            types[name] = alike[0]
    types = types if len(set(types.values())) == len(types) else {}
    own, relations = {each.name for each in graph.relations}, []
    for each in graph.relations:
        source, target = (types.get(end, end) for end in (each.source, each.target))
        free = [
            name
            for name, ends in schema["relations"].items()
            if {*ends} == {source, target} and name not in own
        ]
        is_renamed = len(free) == 1 and each.name not in schema["relations"]
        # Within one type, another name is another kind of link and no other file.
        is_renamed &= source != target or len(graph.relations) == 1
        own.add(name := free[0] if is_renamed else each.name)
        relations.append(replace(each, name=name, source=source, target=target))
        if is_renamed:
            graph.info.note(f"The relation {quote(each.name)} was taken for {quote(name)}.")
    for name, old in types.items():
        graph.info.note(f"The type {quote(name)} was taken for {quote(old)}.")
    nodes = {types.get(name, name): each for name, each in graph.types.items()}
    order = sorted(nodes, key=lambda name: [*schema["types"], name].index(name))
    return TypedGraph.of({name: nodes[name] for name in order}, relations, graph.info)
