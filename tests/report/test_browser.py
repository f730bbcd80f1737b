import shutil

import numpy as np
import pytest

from pyagc.report import node_budget, write_report
from tests.explain.people import graph_of, people
from tests.report.results import HOSTILE, bare, fitted, hostile

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# How many pixels of the map have a strong colour, and so belong to a node that is not dimmed.
COLOURED = """() => {
  const { width, height } = map.canvas;
  const copy = new OffscreenCanvas(width, height).getContext("2d");
  copy.drawImage(map.canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, width, height);
  let count = 0;
  for (let i = 0; i < data.length; i += 4)
    count += data[i + 3] > 150 && Math.abs(data[i] - data[i + 2]) > 50;
  return count;
}"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=chromium, args=FLAGS))
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a model's page. Afterwards, it must have logged nothing and fetched nothing."""
    page, path, noise, requests = browser.new_page(), tmp_path / "report.html", [], []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on("request", lambda request: requests.append(request.url))

    def show(model, width=1280):
        write_report(model, path)
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert noise == []
    assert requests == [path.as_uri()]


def staff():
    table, group = people(40)
    table.loc[45, "full name"] = "Zoë Åberg"
    return fitted(graph_of(table, group), group, history=[3, 2, 1], k_scores={2: 0.1, 3: 0.5})


def place(page, node):
    return dict(zip("xy", page.evaluate(f"map.place({node})"), strict=True))


def visible_cards(page):
    return page.locator(".card:visible").evaluate_all("cards => cards.map(card => card.id)")


def test_hover_shows_a_node_and_a_click_isolates_its_cluster(show):
    page = show(staff())
    page.hover("#map", position=place(page, 45))
    assert "Zoë Åberg (p045)\nCluster 1" in page.inner_text("#tooltip")
    everything = page.evaluate(COLOURED)
    page.click("#map", position=place(page, 45))
    assert visible_cards(page) == ["cluster-1"]
    assert 0.2 * everything < page.evaluate(COLOURED) < 0.5 * everything
    page.click("#reset")
    assert (len(visible_cards(page)), page.evaluate(COLOURED)) == (3, everything)
    page.click("#legend [data-cluster='2']")
    assert visible_cards(page) == ["cluster-2"]
    page.click("#cluster-graph [data-cluster='0']")
    assert visible_cards(page) == ["cluster-0"]
    page.keyboard.press("Escape")
    assert len(visible_cards(page)) == 3


def test_search_finds_a_node_by_id_or_by_name(show):
    page = show(staff())
    page.fill("#search", "zoe aberg")
    assert page.inner_text("#results").startswith("Zoë Åberg (p045)\nCluster 1")
    page.fill("#search", "person11")
    assert page.locator("#results b").all_inner_texts()[:2] == [
        "Person11 (p011)",
        "Person110 (p110)",
    ]
    page.fill("#search", "p100")
    page.press("#search", "Enter")
    assert visible_cards(page) == ["cluster-2"]
    page.fill("#search", "nobody")
    assert page.inner_text("#results") == "No node matches."
    member = page.locator("#cluster-2 [data-node]").first
    member.click()
    assert page.inner_text("#results").startswith(member.inner_text())


def test_users_text_stays_text(show):
    page = show(hostile())
    for group, text in enumerate(HOSTILE):
        page.fill("#search", node := f"{text}{20 * group}")
        assert page.locator("#results b").first.inner_text() == node
        page.hover("#map", position=place(page, 20 * group))
        assert page.inner_text("#tooltip b") == node
        assert text in page.inner_text(f"#cluster-{group}")
    assert HOSTILE[1] in page.inner_text("header")
    assert page.evaluate("window.hacked") is None
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


@pytest.mark.parametrize("room", [50, 500])
def test_search_says_what_a_sample_leaves_out(show, monkeypatch, room):
    monkeypatch.setattr("pyagc.report.page.MOST_NODES", 50)
    monkeypatch.setattr(node_budget, "capacity", lambda graph: room)
    ids = 2**60 + np.arange(400)
    page = show(bare(400, 2, ids=ids))
    assert "sample of 50 of the 400 nodes" in page.inner_text("#stage")
    assert ("covers only a sample" in page.inner_text("aside")) == (room == 50)
    absent = {*map(str, ids)} - {*page.evaluate("nodes.ids.slice(0, 70)")}
    page.fill("#search", min(absent))
    expected = "No node in the sample matches." if room == 50 else "not in the map's sample"
    assert expected in page.inner_text("#results")


@pytest.mark.parametrize(
    "make",
    [staff, hostile, lambda: bare(1, 1, False), lambda: bare(9, 2, False), lambda: bare(900, 100),
     lambda: bare(2500, 2000, labels=np.arange(2500) % 50)],
    ids=["table", "hostile", "one node", "no edges", "100 clusters", "2000 clusters"],
)  # fmt: skip
def test_any_result_fits_a_narrow_screen(show, make):
    page = show(model := make(), width=340)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate(COLOURED) > 0
    page.fill("#search", str(page.evaluate("nodes.ids.at(-1)")))
    page.press("#search", "Enter")
    assert page.evaluate("map.isolated") == model.labels_[-1]
