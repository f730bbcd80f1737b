"""A graph with its columns as GraphML or GEXF.

Not ``xml.sax.saxutils.XMLGenerator``, which takes 17 times the CPU time on weighted edges.
"""

from typing import BinaryIO
from xml.parsers import expat

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyagc.graph import Adjacency
from pyagc.io.export.cells import XML_TYPES, chunks, column_text, edge_chunks, join, write_lines
from pyagc.io.export.exported import Drawing
from pyagc.io.formats.graphml import ID_KEY, ID_NAME

_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# XML cannot hold most control characters, even escaped, so they become their Unicode pictures.
CONTROL_PICTURES = {code: chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n\r"}
CONTROL_PICTURES |= {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}
XML_ESCAPES = (
    CONTROL_PICTURES
    | {ord(char): f"&#{ord(char)};" for char in "\t\n\r"}
    | {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord('"'): "&quot;"}
)
_GEXF = "http://www.gexf.net/1.2draft"


def _xml_values(columns: dict[str, pd.Series], rows: slice, start: str, end: str) -> list[pa.Array]:
    """An element for each value that is present; `start` is formatted with the column's number."""
    return [
        join(start.format(number), column_text(column.iloc[rows], XML_ESCAPES), end)
        for number, column in enumerate(columns.values())
    ]


def _xml_declarations(columns: dict[str, pd.Series], template: str) -> str:
    return "".join(
        template.format(i, name.translate(XML_ESCAPES), XML_TYPES.get(column.dtype.kind, "string"))
        for i, (name, column) in enumerate(columns.items())
    )


def _fits_a_token(char: str) -> bool:
    """Whether `char` may stand in an XML name. expat holds the standard's long table of those."""
    try:
        return bool(expat.ParserCreate().Parse(f"<a{char}a/>", True))
    except expat.ExpatError:
        return False


def _tokens(names: list[str]) -> list[str]:
    """Distinct ids of the type NMTOKEN, which GraphML demands. A name that is one stays."""
    unfit = {ord(char): "_" for char in set("".join(names)) if not _fits_a_token(char)}
    taken, tokens = {"", *names}, []
    for row, name in enumerate(names):
        token = name.translate(unfit)
        if token != name or not token:
            while token in taken:
                token += f".{row}"
            taken.add(token)
        tokens.append(token)
    return tokens


def write_graphml(
    file: BinaryIO, nodes: np.ndarray, columns: dict[str, pd.Series], adjacency: Adjacency
) -> None:
    """Write the graph as GraphML. If an id has to change, the nodes' own go in an attribute."""
    names = column_text(nodes).to_pylist()
    tokens = _tokens(names)
    ids, renamed = pa.array(tokens, pa.large_string()), tokens != names
    keys = _xml_declarations(columns, '<key id="d{}" for="node" attr.name="{}" attr.type="{}"/>\n')
    if renamed:
        keys += f'<key id="{ID_KEY}" for="node" attr.name="{ID_NAME}" attr.type="string"/>\n'
    if adjacency.weights is not None:
        keys += '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    file.write(
        f'{_XML_DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'{keys}<graph edgedefault="undirected">\n'.encode()
    )
    for rows in chunks(len(ids)):
        values = _xml_values(columns, rows, '<data key="d{}">', "</data>")
        if renamed:
            own = column_text(nodes[rows], XML_ESCAPES)
            values.append(join(f'<data key="{ID_KEY}">', own, "</data>"))
        write_lines(file, '<node id="', ids[rows], '">', *values, "</node>\n")
    for source, target, weights in edge_chunks(adjacency):
        data = () if weights is None else ('<data key="weight">', column_text(weights), "</data>")
        ends = ('source="', ids.take(source), '" target="', ids.take(target))
        write_lines(file, "<edge ", *ends, '">', *data, "</edge>\n")
    file.write(b"</graph>\n</graphml>\n")


def _drawn(drawing: Drawing | None, rows: slice) -> list[str | pa.Array]:
    if drawing is None:
        return []
    red, green, blue = map(column_text, drawing.colors[rows].T)
    x, y = map(column_text, drawing.positions[rows].T)
    color = '<viz:color r="', red, '" g="', green, '" b="', blue, '"/>'
    return [*color, '<viz:position x="', x, '" y="', y, '" z="0"/>']


def write_gexf(
    file: BinaryIO,
    nodes: np.ndarray,
    columns: dict[str, pd.Series],
    adjacency: Adjacency,
    drawing: Drawing | None,
) -> None:
    """Write the graph as GEXF 1.2."""
    ids = column_text(nodes, XML_ESCAPES)
    shown = next((name for name in columns if name.lower() == "label"), None)
    labels = ids if drawing is None else column_text(drawing.captions, XML_ESCAPES)
    if shown is not None:
        labels = pc.coalesce(column_text(columns[shown], XML_ESCAPES), labels)
    columns = {name: column for name, column in columns.items() if name != shown}
    keys = _xml_declarations(columns, '<attribute id="{}" title="{}" type="{}"/>\n')
    file.write(
        f'{_XML_DECLARATION}<gexf xmlns="{_GEXF}" xmlns:viz="{_GEXF}/viz" version="1.2">\n'
        '<graph defaultedgetype="undirected" mode="static">\n'
        f'<attributes class="node" mode="static">\n{keys}</attributes>\n<nodes>\n'.encode()
    )
    for rows in chunks(len(ids)):
        values = _xml_values(columns, rows, '<attvalue for="{}" value="', '"/>')
        names = ('id="', ids[rows], '" label="', labels[rows])
        inside = "<attvalues>", *values, "</attvalues>", *_drawn(drawing, rows)
        write_lines(file, "<node ", *names, '">', *inside, "</node>\n")
    file.write(b"</nodes>\n<edges>\n")
    written = 0
    for source, target, weights in edge_chunks(adjacency):
        weight = () if weights is None else ('" weight="', column_text(weights))
        ends = ('" source="', ids.take(source), '" target="', ids.take(target))
        numbers = column_text(np.arange(written, written + len(source)))
        write_lines(file, '<edge id="', numbers, *ends, *weight, '"/>\n')
        written += len(source)
    file.write(b"</edges>\n</graph>\n</gexf>\n")
