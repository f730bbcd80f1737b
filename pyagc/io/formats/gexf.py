"""GEXF, from version 1.0 to 1.3."""

import re
from typing import Any

from pyagc.io.formats.collecting import Records
from pyagc.io.formats.markup import Document, typed
from pyagc.io.formats.request import Request
from pyagc.io.parsed import Parsed
from pyagc.utils.errors import quote


def _value(text: str, kind: str) -> Any:
    if not kind.startswith("list"):
        return typed(text, kind)
    items = (item.strip(" '\"") for item in re.split("[|,;]", text.strip("[] ")))
    return [typed(item, kind.removeprefix("list")) for item in items if item]


class _Gexf(Document):
    root = "gexf"

    def __init__(self, request: Request, encoding: str | None) -> None:
        super().__init__(request, encoding)
        self.domain = "node"
        # The title and the type of each attribute, by its class and id.
        self.declared: dict[tuple[str, str], tuple[str, str]] = {}
        self.last = ("", "")
        self.owners: list[tuple[str, int]] = []

    @property
    def records(self) -> Records:
        if not self.graphs:
            raise self.request.damaged(self.line, "nodes or edges stand outside a <graph>")
        return self.graphs[-1][1]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "attvalue" and self.owners:
            self._add_value(attributes)
        elif tag == "edge":
            source, target = (self.required(tag, attributes, end) for end in ("source", "target"))
            weight = attributes.get("weight", attributes.get("cardinal"))
            values = {} if weight is None else {"weight": weight}
            row = self.records.add_edge(source, target, values, self.line)
            self.owners.append((tag, row))
        elif tag == "node":
            label = {"label": attributes.get("label")}
            row = self.records.add_node(self.required(tag, attributes, "id"), label, self.line)
            self.owners.append((tag, row))
        elif tag == "attributes":
            self.domain = attributes.get("class", "node").lower()
        elif tag == "attribute":
            key = self.required(tag, attributes, "id")
            self.last = (attributes.get("title") or key, attributes.get("type", "string").lower())
            self.declared[self.domain, key] = self.last
        elif tag == "default" and self.open[-1] == "attribute":
            self.chunks = []
        elif tag == "graph" and "graph" not in self.open:
            self.add_graph(attributes.get("name"))
            self.records.edges.defaults["weight"] = 1.0

    def _add_value(self, attributes: dict[str, str]) -> None:
        domain, row = self.owners[-1]
        key = self.required("attvalue", attributes, "for" if "for" in attributes else "id")
        title, kind = self.declared.get((domain, key), (key, "string"))
        text = self.required("attvalue", attributes, "value")
        if domain == "edge" and title.lower() == "weight":
            title = "weight"
        if domain == "node" and not text.strip():
            return
        records, value = self.records, _value(text, kind)
        column = (records.edges.values if domain == "edge" else records.node_values)[title]
        if {"start", "end", "timestamp"} & attributes.keys() and column.get(row, value) != value:
            sentence = f"{quote(title)} changes over time, and only its last listed value counts."
            self.request.info.note(sentence, warning=True)
        column[row] = value

    def end(self, tag: str) -> None:
        if tag in ("node", "edge"):
            self.owners.pop()
        elif tag == "default" and self.chunks is not None:
            title, kind = self.last
            text, self.chunks = "".join(self.chunks).strip(), None
            records = self.records
            defaults = records.node_defaults if self.domain == "node" else records.edges.defaults
            if text:
                defaults[title] = _value(text, kind)


def read_gexf(request: Request) -> Parsed:
    """Read a GEXF file. Hierarchy and time are flattened, and ``viz`` elements left out."""
    return _Gexf.read(request).chosen_graph().finish()
