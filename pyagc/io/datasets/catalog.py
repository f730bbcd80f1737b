"""The datasets that are known by name: where each is published, and where it is kept."""

from dataclasses import dataclass, replace
from pathlib import Path

from pyagc.io.datasets import edge_lists, folders, npy_sets, planetoid

GRAPHLAND_TASKS = {
    **dict.fromkeys(["hm-categories", "pokec-regions", "web-topics"], "multiclass_classification"),
    **dict.fromkeys(
        ["tolokers-2", "city-reviews", "artnet-exp", "web-fraud"], "binary_classification"
    ),
    **dict.fromkeys(["hm-prices", "avazu-ctr", "city-roads-M", "city-roads-L"], "regression"),
    **dict.fromkeys(["twitch-views", "artnet-views", "web-traffic"], "regression"),
}
WITHOUT_TEMPORAL_SPLIT = ("city-reviews", "city-roads-M", "city-roads-L", "web-traffic")


@dataclass(frozen=True)
class Entry:
    """One named dataset.

    Attributes:
        name: Its main name.
        family: The collection that it belongs to.
        folder: Where its files lie under the root, as PyG or OGB put them.
        urls: The address of each file. A ``.zip`` is unpacked into `folder`.
        aliases: Its other names.
        members: The files in its ``.zip``, if they are what tells it from other datasets.
        elsewhere: Another folder under the root where other programs put it.
    """

    name: str
    family: str
    folder: str
    urls: dict[str, str]
    aliases: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    elsewhere: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        """The files that must lie in its folder, as far as they are known."""
        return self.members if self.archive else tuple(self.urls)

    @property
    def archive(self) -> str | None:
        """The name of its ``.zip`` file, if it is published as one."""
        return next((file for file in self.urls if file.endswith(".zip")), None)


def _hosted(base: str, *files: str) -> dict[str, str]:
    return {file: f"{base}/{file}" for file in files}


def _google_drive(key: str) -> str:
    return f"https://drive.usercontent.google.com/download?id={key}&confirm=t"


def _planetoid(name: str) -> Entry:
    files = (f"ind.{name.lower()}.{part}" for part in planetoid.PARTS)
    urls = _hosted("https://github.com/kimiyoung/planetoid/raw/master/data", *files)
    return Entry(name.lower(), "planetoid", f"{name}/raw", urls)


def _gnn_benchmark(name: str, stem: str, alias: str) -> Entry:
    urls = _hosted("https://github.com/shchur/gnn-benchmark/raw/master/data/npz", f"{stem}.npz")
    return Entry(name.lower(), "gnn-benchmark", f"{name}/raw", urls, (alias, stem))


def _graph2gauss(name: str, folder: str, stem: str) -> Entry:
    urls = _hosted("https://github.com/abojchevski/graph2gauss/raw/master/data", f"{stem}.npz")
    return Entry(name, "gnn-benchmark", f"{folder}/raw", urls)


def _yandex(name: str) -> Entry:
    base = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"
    return Entry(name, "yandex", f"{name}/raw", _hosted(base, f"{name}.npz"))


def _graphsaint(name: str, ids: str, *aliases: str) -> Entry:
    urls = dict(zip(folders.GRAPHSAINT_FILES, map(_google_drive, ids.split()), strict=True))
    return Entry(name, "graphsaint", f"{name}/raw", urls, aliases)


def _attributed(name: str, stem: str, key: str) -> Entry:
    urls = {f"{stem}.attr.zip": _google_drive(key)}
    files = edge_lists.ATTRIBUTED_FILES
    return Entry(name, "attributed", f"{name}/raw", urls, members=files, elsewhere=f"{stem}/raw")


def _airports(place: str) -> Entry:
    files = edge_lists.airport_files(place + edge_lists.AIRPORT_EDGES)
    urls = _hosted("https://github.com/leoribeiro/struc2vec/raw/master/graph", *files)
    return Entry(f"{place}-airports", "airports", f"{place}/raw", urls, (place,))


def _npy_set(name: str, stem: str, key: str) -> Entry:
    urls = {f"{stem}.zip": _google_drive(key)}
    return Entry(name, "npy-set", name, urls, members=npy_sets.file_names(stem), elsewhere=stem)


def _ogb(name: str, archive: str | None = None) -> Entry:
    urls = _hosted("https://snap.stanford.edu/ogb/data/nodeproppred", f"{archive or name}.zip")
    return Entry(f"ogbn-{name}", "ogb", f"ogbn_{name}", urls, (f"ogbn_{name}_pyg", name))


def _graphland(name: str) -> Entry:
    urls = _hosted("https://zenodo.org/records/16895532/files", f"{name}.zip")
    short = {"hm-categories": ("hm",), "pokec-regions": ("pokec",), "web-topics": ("webtopic",)}
    return Entry(name, "graphland", f"{name}/raw/{name}", urls, short.get(name, ()))


ENTRIES = (
    *map(_planetoid, ("Cora", "CiteSeer", "PubMed")),
    _gnn_benchmark("Photo", "amazon_electronics_photo", "amazon_photo"),
    _gnn_benchmark("Computers", "amazon_electronics_computers", "amazon_computers"),
    _gnn_benchmark("CS", "ms_academic_cs", "coauthor_cs"),
    _gnn_benchmark("Physics", "ms_academic_phy", "coauthor_physics"),
    replace(_graph2gauss("corafull", "corafull/cora", "cora"), elsewhere="cora/raw"),
    _graph2gauss("cora_ml", "cora_ml", "cora_ml"),
    _graph2gauss("dblp", "dblp", "dblp"),
    *map(_yandex, ("roman_empire", "amazon_ratings", "minesweeper", "tolokers", "questions")),
    *map(_yandex, ("texas", "wisconsin", "cornell", "actor", "chameleon", "squirrel")),
    _graphsaint(
        "flickr",
        "1crmsTbd1-2sEXsGwa2IKnIB7Zd3TmUsy 1join-XdvX3anJU_MLVtick7MgeAQiWIZ "
        "1uxIkbtg5drHTsKt-PAsZZ4_yJmgFmle9 1htXCtuktuCW8TR8KiKfrFDAxUgekQoV7",
    ),
    _graphsaint(
        "reddit",
        "1sncK996BM5lpuDf75lDFqCiDZyErc1c2 1ZsHaJ0ussP1W722krmEIp_8pwKAoi5b3 "
        "1JF3Pjv9OboMNYs2aXRQGbJbc4t_nDd5u 1nJIKd77lcAGU4j-kVNx_AIGEkveIKz3A",
        "reddit2",
    ),
    _graphsaint(
        "yelp",
        "1Juwx8HtDwSzmVIJ31ooVa1WljI4U5JnA 1Zy6BZH_zLEjKlEFSduKE5tV9qqA_8VtM "
        "1VUcBGr0T0-klqerjAjxRmAqFuld_SMWU 1NI5pa5Chpd-52eSmLW60OnB3WS5ikxq_",
    ),
    Entry(
        "reddit-dgl",
        "reddit",
        "reddit-dgl/raw",
        _hosted("https://data.dgl.ai/dataset", "reddit.zip"),
        members=("reddit_data.npz", "reddit_graph.npz"),
        elsewhere="reddit/raw",
    ),
    Entry(
        "wikics",
        "wikics",
        "wikics/raw",
        _hosted("https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset", "data.json"),
        ("wiki-cs",),
    ),
    _attributed("wiki", "wiki", "1EPhlbziZTQv19OsTrKrAJwsElbVPEbiV"),
    _attributed("blogcatalog", "blogcatalog", "178PqGqh67RUYMMP6-SoRHDoIBh8ku5FS"),
    _attributed("flickr-attributed", "flickr", "1tZp3EB20fAC27SYWwa-x66_8uGsuU62X"),
    *map(_airports, ("usa", "brazil", "europe")),
    _npy_set("acm", "acm", "19j7zmQ-AMgzTX7yZoKzUK5wVxQwO5alx"),
    _npy_set("dblp-authors", "dblp", "1XWWMIDyvCQ4VJFnAmXS848ksN9MFm5ys"),
    *map(_ogb, ("arxiv", "products", "proteins", "mag")),
    _ogb("papers100M", "papers100M-bin"),
    *map(_graphland, GRAPHLAND_TASKS),
)

# By the layout, and the name that the files or their folder go by.
_NAMESAKES = {
    ("graphsaint", "flickr"): "This is GraphSAINT's Flickr, of 89,250 images. Papers on "
    "clustering mostly mean that of 7,575 users, which is called flickr-attributed here.",
    ("attributed", "flickr"): "This is the Flickr of 7,575 users, as in papers on clustering. "
    "The name flickr is GraphSAINT's graph of 89,250 images.",
    ("npz", "dblp"): "The name dblp is the citation graph of 17,716 papers. Papers on "
    "clustering mostly mean that of 4,057 authors, which is called dblp-authors here.",
    ("npy-set", "dblp"): "This is the DBLP of 4,057 authors, as in papers on clustering. "
    "The name dblp is the citation graph of 17,716 papers.",
}


def fold(name: str) -> str:
    """`name` in the form in which names are compared: any case, hyphen or underscore."""
    return name.lower().replace("-", "_")


_BY_NAME = {fold(name): entry for entry in ENTRIES for name in (entry.name, *entry.aliases)}


def lookup(name: str) -> Entry | None:
    """The entry called `name`, if any."""
    return _BY_NAME.get(fold(name))


def namesake_note(layout: str, name: str | None, folder: Path) -> str | None:
    """Which graph this is, if its files or their `folder` bear a name that two graphs share."""
    name = name or (folder.parent if fold(folder.name) == "raw" else folder).name
    return _NAMESAKES.get((layout, fold(name).removesuffix("_attributed")))
