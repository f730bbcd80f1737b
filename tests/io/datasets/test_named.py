import http.server
import inspect
import shutil
import socket
import threading
import time
import zipfile

import pytest
from torch_geometric import datasets as pyg
from torch_geometric.data import download_google_url

from pyagc.io.datasets import is_name, locate, read_named
from pyagc.io.datasets.catalog import lookup
from pyagc.utils import transfer
from pyagc.utils.errors import InputError
from tests.io.datasets import layouts as make


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder that a server on this machine offers as the mirror."""
    folder = make.made(tmp_path / "site")

    def happens_once(fault):
        found = (folder / fault).exists()
        (folder / fault).unlink(missing_ok=True)
        return found

    monkeypatch.setattr(time, "sleep", lambda seconds: None)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path = folder / self.path.lstrip("/")
            if not path.exists():
                return self.send_error(404)
            with open(folder / "requests", "a") as log:
                print(self.headers.get("Range", "all"), self.headers["User-Agent"], file=log)
            if happens_once("busy"):
                return self.send_error(503)
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=")[:-1])
            start = 0 if (folder / "no-ranges").exists() else start
            body = path.read_bytes()[start:]
            self.send_response(206 if start else 200)
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", str(2**60 if happens_once("huge") else len(body)))
            self.end_headers()
            breaks_off = happens_once("cut") or (folder / "hang-up").exists()
            self.wfile.write(body[:-9] if breaks_off else body)

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PYAGC_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


@pytest.fixture
def offline(monkeypatch):
    """The real addresses, with every connection refused before it starts."""
    asked = []

    def refuse(url, **options):
        asked.append(url)
        raise OSError("no network")

    monkeypatch.delenv("PYAGC_MIRROR", raising=False)
    monkeypatch.setattr(transfer.urllib.request, "urlopen", refuse)
    monkeypatch.setattr(socket, "socket", None)
    return asked


def offer_arxiv(site, extra=()):
    make.ogb_csv(site / "source/arxiv")
    path = shutil.make_archive(str(site / "ogbn-arxiv/arxiv"), "zip", site / "source")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, content in extra:
            archive.writestr(name, content)


def test_a_name_is_downloaded_once_into_the_cache(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYAGC_CACHE", str(tmp_path / "cache"))
    make.planetoid(site / "cora")
    assert read_named("CORA").n_nodes == make.N
    shutil.rmtree(site / "cora")
    assert read_named("cora").n_nodes == make.N
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["Cora"]
    assert len(list((tmp_path / "cache/Cora/raw").iterdir())) == 8


def test_an_archive_lands_where_ogb_would_put_it(site, tmp_path):
    offer_arxiv(site)
    parsed = read_named("arxiv", tmp_path / "root")
    assert parsed.info.files[0] == tmp_path / "root/ogbn_arxiv/raw/edge.csv.gz"
    assert [path.name for path in (tmp_path / "root").iterdir()] == ["ogbn_arxiv"]


def test_the_bar_follows_the_bytes(site, tmp_path, monkeypatch):
    from contextlib import nullcontext

    totals, steps = [], []
    monkeypatch.setattr(
        transfer, "progress", lambda _, total: nullcontext(totals.append(total) or steps.append)
    )
    path = make.gnn_benchmark(site / "photo", "amazon_electronics_photo")
    read_named("photo", tmp_path / "root")
    assert totals == [sum(steps)] == [path.stat().st_size]


def test_missing_files_are_added_and_present_ones_kept(site, tmp_path):
    make.planetoid(site / "cora")
    raw = tmp_path / "root/cora/raw"
    make.planetoid(raw, protocol=4)
    (raw / "ind.cora.ty").unlink()
    before = make.snapshot(raw)
    assert read_named("Cora", tmp_path / "root").n_nodes == make.N
    assert make.snapshot(raw).items() > before.items()


@pytest.mark.parametrize("faults", [["busy"], ["cut"], ["cut", "no-ranges"]])
def test_a_busy_server_is_asked_again_and_a_cut_transfer_resumed(site, tmp_path, capfd, faults):
    path = make.gnn_benchmark(site / "photo", "amazon_electronics_photo")
    for fault in faults:
        (site / fault).touch()
    (arrived,) = read_named("photo", tmp_path / "root").info.files
    assert arrived.read_bytes() == path.read_bytes()
    assert list(arrived.parent.iterdir()) == [arrived]
    first, second = (site / "requests").read_text().splitlines()
    assert first.startswith("all pyagc/")
    assert second.startswith(f"bytes={path.stat().st_size - 9}-" if "cut" in faults else "all")
    assert capfd.readouterr() == ("", "")


def test_a_file_that_cannot_fit_is_refused_at_once(site, tmp_path):
    make.gnn_benchmark(site / "photo", "amazon_electronics_photo")
    (site / "huge").touch()
    with pytest.raises(InputError, match="the disk has"):
        read_named("photo", tmp_path / "root")
    assert len((site / "requests").read_text().splitlines()) == 1


@pytest.mark.parametrize("place", [".", "ogbn_arxiv"])
def test_an_archive_fetched_by_hand_is_used(offline, tmp_path, place):
    make.ogb_csv(tmp_path / "source/arxiv")
    root = tmp_path / "root"
    shutil.make_archive(str(root / place / "arxiv"), "zip", tmp_path / "source")
    whole = (root / place / "arxiv.zip").read_bytes()
    (root / place / "arxiv.zip").write_bytes(whole[:-30])
    with pytest.raises(InputError, match=r"unpacked from .*arxiv\.zip") as error:
        read_named("ogbn-arxiv", root)
    assert error.value.kind == "damaged"
    (root / place / "arxiv.zip").write_bytes(whole)
    assert read_named("ogbn-arxiv", root).n_nodes == make.N
    assert not offline


def test_a_folder_can_be_the_mirror(tmp_path, monkeypatch):
    make.planetoid(tmp_path / "mirror/cora")
    monkeypatch.setenv("PYAGC_MIRROR", (tmp_path / "mirror").as_uri())
    assert read_named("cora", tmp_path / "root").n_nodes == make.N


@pytest.mark.parametrize("fault", ["hang-up", "absent", "web page"])
def test_a_broken_download_leaves_nothing(site, tmp_path, fault):
    make.planetoid(site / "cora")
    (site / fault).touch()
    if fault == "absent":
        (site / "cora/ind.cora.ty").unlink()
    if fault == "web page":
        (site / "cora/ind.cora.ty").write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match="could not be downloaded"):
        read_named("cora", tmp_path / "new/root")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("arxiv/../../../escaped", 1, "outside its folder"),
        ("..\\escaped", 1, "outside its folder"),
        ("{tmp}/escaped", 1, "outside its folder"),
        ("arxiv/zeros", 2**25, "too much"),
    ],
)
def test_an_archive_stays_within_bounds(site, tmp_path, name, size, message):
    offer_arxiv(site, [(name.format(tmp=tmp_path), bytes(size))])
    with pytest.raises(InputError, match=message):
        read_named("ogbn-arxiv", tmp_path / "root")
    assert [path.name for path in tmp_path.iterdir()] == ["site"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Cora", ["github.com/kimiyoung/planetoid", "ind.cora.allx", "Cora/raw"]),
        ("ogbn-products", ["snap.stanford.edu", "products.zip", "ogbn_products"]),
        ("reddit2", ["drive.usercontent", "role.json", "reddit/raw"]),
    ],
)
def test_offline_the_error_says_what_to_put_where(offline, tmp_path, name, words):
    with pytest.raises(InputError) as error:
        read_named(name, tmp_path)
    assert all(word in str(error.value) for word in [*words, str(tmp_path)])
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "writer", "folder"),
    [
        ("Cora", make.planetoid, "CORA/Raw"),
        ("papers100m", make.ogb_binary, "ogbn_papers100M"),
        ("ogbn-arxiv", make.ogb_csv, "ogbn_arxiv_pyg"),
        ("mag", make.ogb_mag, "ogbn-mag"),
        ("wiki_cs", make.wikics, "WikiCS/raw"),
        ("reddit", make.graphsaint, "Reddit2/raw"),
        ("reddit-dgl", make.reddit, "Reddit/raw"),
        ("corafull", lambda folder: make.gnn_benchmark(folder, "cora"), "cora/raw"),
        ("texas", make.geom_gcn, "texas/raw"),
        ("texas", lambda folder: make.gnn_benchmark(folder, "texas"), "."),
        ("actor", make.actor, "Actor/raw"),
        ("chameleon", make.geom_gcn, "chameleon/geom_gcn/raw"),
        ("flickr-attributed", make.attributed, "Flickr/raw"),
        ("wiki", make.attributed, "wiki/raw"),
        ("wiki", lambda folder: make.gnn_benchmark(folder, "wiki"), "."),
        ("USA", make.airports, "usa/raw"),
        ("acm", make.npy_set, "acm"),
        ("dblp-authors", lambda folder: make.npy_set(folder, "dblp"), "dblp"),
        ("uat", lambda folder: make.npy_set(folder, "uat"), "uat"),
        ("corafull", lambda folder: make.gnn_benchmark(folder, "cora"), "CoraFull/cora/raw"),
        ("My-Graph", lambda folder: make.gnn_benchmark(folder, "my_graph"), "."),
    ],
)
def test_files_in_place_are_found_without_a_connection(offline, tmp_path, name, writer, folder):
    writer(tmp_path / folder)
    assert is_name(name, tmp_path)
    assert read_named(name, tmp_path).n_nodes == make.N
    assert not offline


def test_an_unknown_name_offers_the_nearest(offline, tmp_path):
    assert not is_name("citeser", tmp_path)
    with pytest.raises(InputError, match="Did you mean 'citeseer'"):
        read_named("citeser", tmp_path)


@pytest.mark.parametrize(
    ("name", "writer", "folder"),
    [
        ("cora", lambda folder: make.gnn_benchmark(folder, "cora"), "cora/raw"),
        ("cora", lambda folder: make.gnn_benchmark(folder, "cora"), "."),
        ("cora", lambda folder: make.planetoid(folder, "citeseer"), "Cora/raw"),
        ("citeseer", make.attributed, "citeseer/raw"),
        ("reddit", make.reddit, "Reddit/raw"),
        ("flickr", make.attributed, "flickr/raw"),
        ("flickr", lambda folder: make.gnn_benchmark(folder, "flickr"), "."),
        ("dblp", lambda folder: make.npy_set(folder, "dblp"), "dblp"),
        ("mag", make.attributed, "mag/raw"),
        ("photo", lambda folder: make.gnn_benchmark(folder, "ms_academic_cs"), "Photo/raw"),
        ("chameleon", lambda folder: make.musae(folder, "chameleon"), "chameleon/raw"),
        ("wiki", make.wikics, "wiki"),
    ],
)
def test_another_dataset_under_the_name_does_not_count(offline, tmp_path, name, writer, folder):
    writer(tmp_path / folder)
    with pytest.raises(InputError, match=r"could not be downloaded.*is of another dataset"):
        read_named(name, tmp_path)


def test_a_download_beside_another_dataset_leaves_both_readable(site, tmp_path):
    make.graphsaint(site / "flickr")
    make.attributed(tmp_path / "root/Flickr/raw")
    found = [read_named(name, tmp_path / "root").info for name in ("flickr", "flickr-attributed")]
    assert [info.format for info in found] == ["GraphSAINT", "PANE attributed graph"]
    assert found[0].notes[0].startswith("This is GraphSAINT's Flickr")
    assert found[1].notes[0].startswith("This is the Flickr of 7,575 users")


def test_a_download_does_not_replace_a_namesake_of_its_file(site, tmp_path):
    make.gnn_benchmark(site / "chameleon", "chameleon")
    make.musae(tmp_path / "root/chameleon/raw", "chameleon")
    with pytest.raises(InputError, match=r"is taken.*is of another dataset"):
        read_named("chameleon", tmp_path / "root")


@pytest.mark.parametrize("file", ["acm.mat", "wiki/edges.csv", "europe.csv"])
def test_an_everyday_name_finds_the_users_file(offline, tmp_path, file):
    made = make.made((tmp_path / file).parent) / file.rpartition("/")[2]
    made.touch()
    name = file.partition("/")[0].partition(".")[0]
    assert locate(name, tmp_path) in (made, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "writer", "wrapper", "note"),
    [
        ("wiki", make.attributed, "wiki.attr", None),
        ("flickr-attributed", make.attributed, "flickr.attr", "7,575 users, as in"),
        ("acm", make.npy_set, "acm", None),
        ("dblp-authors", lambda folder: make.npy_set(folder, "dblp"), "dblp", "authors, as in"),
        ("usa-airports", make.airports, None, None),
        ("dblp", lambda folder: make.gnn_benchmark(folder, "dblp"), None, "called dblp-authors"),
    ],
)
def test_the_graphs_of_clustering_papers_download(site, tmp_path, name, writer, wrapper, note):
    writer(site / name if wrapper is None else site / "source" / wrapper)
    if wrapper is not None:
        (site / "source/README").touch()
        shutil.make_archive(str(site / name / wrapper), "zip", site / "source")
    for _ in "downloaded", "in place":
        parsed = read_named(name, tmp_path / "root")
        assert parsed.labels.tolist() == make.Y.tolist()
        assert note is None or any(note in sentence for sentence in parsed.info.notes)
        shutil.rmtree(site / name, ignore_errors=True)


def test_addresses_are_those_of_pyg():
    template = inspect.getsource(download_google_url).split("f'")[1].split("'")[0]
    for name in "wiki", "blogcatalog", "flickr-attributed":
        key = pyg.AttributedGraphDataset.datasets[name.removesuffix("-attributed")]
        assert list(lookup(name).urls.values()) == [template.format(id=key)]
    for name in "usa", "brazil", "europe":
        theirs = [url.format(name) for url in (pyg.Airports.edge_url, pyg.Airports.label_url)]
        assert list(lookup(name).urls.values()) == theirs


def test_what_a_killed_download_left_is_cleared(site, tmp_path):
    make.planetoid(site / "cora")
    make.planetoid(tmp_path / "root/.download.partial-0a1b2c3d/files")
    read_named("cora", tmp_path / "root")
    assert [path.name for path in (tmp_path / "root").iterdir()] == ["Cora"]
