"""The one place that tells whether a file is a table, or in a format that is not read.

Almost any text splits into cells, so a foreign format would pass for edges unless it is known.
"""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from pyagc.features import headings
from pyagc.io import text
from pyagc.io.limits import file_error
from pyagc.io.pickles import refuse_pickle
from pyagc.utils.errors import InputError, quote
from pyagc.utils.spelling import spell

_BINARY: dict[bytes | tuple[bytes, ...], tuple[str, str]] = {
    b"\xd0\xcf\x11\xe0": (
        "an old or password-protected Office file", "Save it as .xlsx without a password, or as CSV"
    ),
    b"ARROW1": ("a Feather file", "Save it as Parquet or CSV"),
    b"SQLite format 3\0": ("an SQLite database", "Export its tables as CSV"),
    (b"X\n\0\0\0", b"RDX2\n", b"RDX3\n"): ("an R data file", "Save it with write.csv"),
    b"\x28\xb5\x2f\xfd": ("compressed with Zstandard", "Unpack it first"),
    (b"7z\xbc\xaf", b"Rar!\x1a"): ("a 7z or RAR archive", "Unpack it first"),
}  # fmt: skip
# Files that are zip archives as a workbook is, by the end of a member's name.
_ZIPPED = {
    ".npy": ("an archive of NumPy arrays in no known layout", "Save the edges as CSV"),
    "content.xml": ("an OpenDocument file", "Save it as .xlsx or CSV"),
    "word/document.xml": ("a Word document", "Save its table as CSV"),
    "workbook.bin": ("a binary workbook", "Save it as .xlsx or CSV"),
}

_TERM = r"(?:<\w+:[^>\s]*>|_:\w+)"
# For each format, how its text starts after any comments, and its usual suffixes.
_TEXT = {
    "GDF": (r"(?:node|edge)def>", ".gdf"),
    "DOT": (r"(?:strict\s+)?(?:di)?graph\b[^\n,;\t{]*+\s*\{", ".dot .gv"),
    "GML": (r"graph\s*\[", ""),
    "Mermaid": (r"(?:graph|flowchart) (?:TD|TB|BT|LR|RL);?\n", ".mmd"),
    "PlantUML": (r"@startuml", ".puml"),
    "UCINET DL": (r"dl[\s,]+(?:n[rcm]?\s*=|n[rcm]? \d|format\b)", ".dl"),
    "VNA": (r"\*(?:node|tie) (?:data|properties)", ".vna"),
    "NWB": (r"\*(?:nodes|(?:un)?directededges)(?: +\d+)?\s*\n", ".nwb"),
    "Pajek": (r"\*(?:vertices|edges|arcs)(?:list)?(?: +\d+)*\s*\n", ""),
    "LEDA": (r"LEDA\.GRAPH", ".gw .lgr .leda"),
    "DIMACS": (
        r"(?:c(?:[ \t][^\n]*+)?\n\s*+)*+p +(?:edges?|col|sp|max|min|asn|mat|cnf|tw|ds) +\d",
        ".dimacs .clq",
    ),
    "graph6": (r">>(?:di)?(?:graph|sparse)6<<|[:&][?-~]+\n\Z", ".g6 .s6 .d6 .graph6 .sparse6"),
    "a multiline adjacency list": (r"\S+ \d+\n\S+ \{['}]", ""),
    "Tulip": (r"\(tlp\b", ".tlp"),
    "ARFF": (r"@relation\s", ".arff"),
    "LIBSVM": (r"[-+\d.,]+(?: +\d+:[-+\d.e]+){2,} *\n", ".svm .libsvm"),
    "OBO": (r"format-version: ", ".obo"),
    "Turtle": (r"@(?:prefix|base)\s|prefix \w*: *<", ".ttl .n3 .trig"),
    "N-Triples": (rf"{_TERM}\s+{_TERM}\s[^\n]*\. *\n", ".nt .nq"),
    "HTML": (r"(?:<\?[^>]*>\s*)?<(?:!doctype html|html\b|(?:table|body|div)[ >])", ".html .htm"),
    "XGMML": (r"(?:<[?!][^>]*>\s*)*<graph[\s>]", ".xgmml"),
    "a printed sparse matrix": (
        r"<\w[\w ]* sparse (?:matrix|array) of |\(np\.int\d+\(\d+\), np\.int\d+\(\d+\)\)\s",
        "",
    ),
    "XML": (r"<[?!]|<\w[^<>]*>\s*<[\w/!]", ".xml .rdf .owl .gxl .svg"),
    "JSON": (
        r"""\{\s*["'}]|\[\s*(?:\{|\[(?![a-z]))|\[\s*\n""",
        ".json .jsonl .ndjson .geojson .cyjs .cx .cx2",
    ),
    "bracketed pairs": (
        r"(?:[\[({][^\n\])}]*+[\])}],? *\n){2}|\{\d+:"
        r"|(?: *+\([^\n(),]++, [^\n(),]++\):?[ \t]++(?:[-+\d.e]++|true)\n){2}",
        "",
    ),
    "YAML": (
        r"---\n(?:- |[\w-]+:\s)|- +(?:[-\[{]|[\w-]+: )"
        r"|(?:[\w-]+: [^\n]*+\n)*[\w-]+:(?: *\n(?: *- | +[\w-]+:\s)| +[\[{])",
        ".yaml .yml",
    ),
    "TOML or INI": (r"\[\[?[\w. -]+\]\]?\s*\n\s*\w+ *=", ".toml .ini"),
    "SQL": (
        r"(?:create|drop) +(?:table|database|schema) +[^\n,]*[(;\n]|insert +into\s"
        r"|(?:begin|(?:begin|start) transaction|use \S+);\n|(?:pragma|set) +(?:names |\w+ ?=)",
        ".sql",
    ),
    "Cypher": (r"(?:create|merge|match) *\(\w*:|:begin\n", ".cypher .cql"),
    "Newick": (r"\([^\n]*\)[\w:.]*;\n\Z", ".nwk .newick"),
    "LaTeX": (r"\\(?:documentclass|begin\{)", ".tex"),
    "RTF": (r"\{\\rtf", ".rtf"),
    "TGF": (None, ".tgf"),
    "METIS": (None, ".metis .chaco"),
    "LGL": (None, ".lgl"),
    "SIF": (None, ".sif"),
}  # fmt: skip
_SUFFIXES = {suffix: name for name, (_, known) in _TEXT.items() for suffix in known.split()}
# A title or an odd id could start like these.
_DOUBTFUL = {"LIBSVM", "bracketed pairs", "YAML", "TOML or INI", "SQL", "Newick"}
# These look like comments, and so are looked for before those are skipped.
_MARKED = {"%PDF-": "PDF", "version https://git-lfs": "Git LFS pointer"}
_COMMENTS = re.compile(r"(?:\s++|(?:[#%]|//|--(?=\s))[^\n]*+|/\*.*?\*/;?)*+", re.DOTALL)
_START_LETTERS = 4096
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_MOST_CONTROL = 0.02
# A METIS file that goes on past the first lines is known by so many of them.
_ENOUGH_LINES = 50


def container(path: Path) -> str:
    """``parquet``, ``excel`` or ``text``, by the file's first bytes. Others are refused."""
    refuse_pickle(path)
    start = text.head(path, 16)
    if start.startswith(b"PAR1"):
        return "parquet"
    if start.startswith(b"\x93NUMPY"):
        remedy = f"Pass features with {spell('features')}; save edges with numpy.savetxt"
        raise file_error(path, None, "it is a NumPy array", remedy, option="features")
    found = [known for magic, known in _BINARY.items() if start.startswith(magic)]
    if zipped := start.startswith(b"PK\3\4"):
        members = _members(path)
        found = [known for end, known in _ZIPPED.items() if any(m.endswith(end) for m in members)]
    if found:
        kind, remedy = found[0]
        raise file_error(path, None, f"it is {kind}", remedy)
    return "excel" if zipped else "text"


def _members(path: Path) -> list[str]:
    with suppress(*text.READ_ERRORS, ValueError), zipfile.ZipFile(path) as archive:
        return archive.namelist()
    return []  # The reader of workbooks reports the damage.


def check_is_table(path: Path, lines: Sequence[str], insisted: bool) -> None:
    """Refuse a text file that is in another format.

    Args:
        path: The file.
        lines: Its first lines.
        insisted: Whether the user stated a table's format. Then only a sure sign counts.
    """
    whole = "\n".join(lines) + "\n"
    start = whole[:_START_LETTERS]
    if len(_CONTROL.findall(start)) > _MOST_CONTROL * len(start):
        raise _no_table(path, f"nor a graph in a known format: it starts {quote(start, 30)}")
    name = _by_signature(whole)
    if name and name not in _DOUBTFUL:
        raise _no_table(path, f"but {name}, which is not read here")
    if not (name or (lines and headings.is_header(re.split(r"[,;|\s]+", lines[0])))):
        name = _SUFFIXES.get(Path(text.plain_name(path)).suffix) or _by_layout(lines)
    if name and not insisted:
        otherwise = f"; if it is a table after all, pass {spell('format', 'table')}"
        raise _no_table(path, f"but seems to be {name}, which is not read here", otherwise)


def _no_table(path: Path, what: str, otherwise: str = "") -> InputError:
    remedy = f"Save the graph as GraphML, or as CSV with the columns source and target{otherwise}"
    return file_error(path, 1, f"it is no table, {what}", remedy, option="format")


def _by_signature(whole: str) -> str | None:
    for mark, name in _MARKED.items():
        if whole.startswith(mark):
            return f"a {name} file"
    start = _COMMENTS.sub("", whole, count=1)[:_START_LETTERS]
    for name, (signature, _) in _TEXT.items():
        if signature and re.match(signature, start, re.IGNORECASE):
            return name
    return None


def _by_layout(lines: Sequence[str]) -> str | None:
    tests = {"TGF": _is_tgf, "METIS": _is_metis, "graph6": _is_graph6, "LGL": _is_lgl}
    return next((name for name, test in tests.items() if test(lines)), None)


def _is_tgf(lines: Sequence[str]) -> bool:
    """A line for each node, a lone ``#``, and a line for each edge between those nodes."""
    rows = [line.split() for line in lines if line.strip()]
    nodes = [row[0] for row in takewhile(lambda row: row != ["#"], rows)]
    edges, known = rows[len(nodes) + 1 :], set(nodes)
    joined = all(len(row) > 1 and known.issuperset(row[:2]) for row in edges)
    return bool(edges) and joined and len(known) == len(nodes)


def _is_metis(lines: Sequence[str]) -> bool:
    """The counts of nodes and edges, and then on line i the neighbours of node i, from 1."""
    rows = [line.split() for line in lines if not line.startswith("%")]
    if not rows or not 2 <= len(rows[0]) <= 4:
        return False
    if not all(cell.isdecimal() and len(cell) < 19 for row in rows for cell in row):
        return False
    n, m = map(int, rows[0][:2])
    sizes, node_weights, edge_weights = (digit == "1" for digit in _metis_flags(rows[0]))
    skip = sizes + node_weights * (int(rows[0][3]) if len(rows[0]) > 3 else 1)
    body = rows[1 : n + 1]
    if any(rows[n + 1 :]):
        return False
    listed = [row[skip :: 1 + edge_weights] for row in body]
    arcs = {(i, int(j)) for i, row in enumerate(listed, 1) for j in row}
    seen = {(i, j) for i, j in arcs if j <= len(body)}
    if not seen or any(i == j or (j, i) not in seen for i, j in seen):
        return False
    return len(arcs) == len(seen) == 2 * m or len(seen) >= _ENOUGH_LINES


def _metis_flags(head: list[str]) -> str:
    return (head[2] if len(head) > 2 else "").zfill(3)[-3:]


def _is_graph6(lines: Sequence[str]) -> bool:
    """On each line a letter for the count of nodes, and six pairs of nodes to each further one."""

    def fits(line: str) -> bool:
        if not re.fullmatch("[?-~]{4,}", line):
            return False
        digits = [ord(letter) - ord("?") for letter in line[:4]]
        n, head = digits[0], 1
        if line[0] == "~":
            n, head = digits[1] << 12 | digits[2] << 6 | digits[3], 4
        return len(line) == head + (n * (n - 1) // 2 + 5) // 6

    return any(lines) and all(map(fits, filter(None, lines)))


def _is_lgl(lines: Sequence[str]) -> bool:
    """``# node`` above the lines of its neighbours, for several nodes that are also neighbours."""
    rows = [line.split() for line in lines if line.strip()]
    if not rows or rows[0][0] != "#" or any(len(row) > 2 for row in rows):
        return False
    heads = {row[-1] for row in rows if row[0] == "#"}
    return len(heads) > 1 and any(row[0] in heads for row in rows if row[0] != "#")
