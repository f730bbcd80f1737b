"""Each way to look around in the page, in Chromium."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pyagc import GraphClusterer, track
from pyagc.io import load_graph
from pyagc.report import page as page_module
from tests.explain.people import graph_of
from tests.report.results import HOSTILE, bare, fitted, hostile, staff
from tests.typed_graphs import sequence, shop

SPOT = """id => {
  const { camera, data, xs, ys } = explorer;
  const node = data.ids.indexOf(id), box = map.getBoundingClientRect();
  const [x, y] = camera.toScreen(xs[node], ys[node]);
  return [box.left + x, box.top + y];
}"""
BOXES = """() => { explorer.drawMap(); return [...labels.children].map(label => {
  const { left, top, right, bottom } = label.getBoundingClientRect();
  return [label.className, label.textContent, left, top, right, bottom];
})}"""
COLOURS = """() => {
  explorer.drawMap();
  const pixels = map.getContext("2d").getImageData(0, 0, map.width, map.height).data;
  let count = 0;
  for (let i = 0; i < pixels.length; i += 4) count += Math.abs(pixels[i] - pixels[i + 2]) > 50;
  return [count, pixels[0]];
}"""


def title(page):
    return page.locator("#panel h2").inner_text()


def part(page, name):
    return page.locator(f"#panel section[aria-label^='{name}']")


def view(page):
    return page.evaluate("[explorer.camera.zoom, explorer.camera.x, explorer.camera.y]")


def test_search_finds_ids_names_and_words_and_enter_takes_the_best(show):
    page = show(staff())
    box = page.locator("input").first
    for typed, count, best in [
        ("p001", 1, "Person1"),
        ("ZOE aberg", 1, "Zoë Åberg"),
        ("person1", 31, "Person1"),
    ]:
        box.fill(typed)
        assert page.locator("#results [role=status]").inner_text().startswith(f"{count} node")
        box.press("Enter")
        assert title(page) == best
    box.fill("summit glacier")
    assert "40 nodes found" in page.inner_text("#results")
    box.press("ArrowDown")
    page.keyboard.press("Enter")
    assert "glacier summit" in page.inner_text("#panel")


def test_a_nodes_panel_agrees_with_the_model_and_the_address_holds_it(show):
    model = staff()
    page, why = show(model, "node=p045"), model.why("p045")
    text = page.inner_text("#panel")
    assert f"confidence {why.confidence:.2f}" in text
    assert (
        page.locator("#panel a", has_text="runner-up").inner_text().startswith(f"{why.runner_up} ")
    )
    assert "kernel compiler" in part(page, "Why it is here").inner_text()
    assert part(page, "Neighbours (2)").locator("a").count() == 2
    nearest = model.similar("p045", 1)["node"][0]
    assert part(page, "Most like it").locator(f"a[href='#node={nearest}']").count() == 1
    part(page, "Neighbours").get_by_text("Person44").click()
    assert page.url.endswith("#node=p044")
    page.go_back()
    page.wait_for_selector("#panel h2:has-text('Zoë')")
    page.go_forward()
    page.wait_for_selector("#panel h2:has-text('Person44')")
    assert title(show(model, "node=nobody&level=9&cluster=x")) == "3 clusters"


def test_the_mouse_hovers_picks_pans_and_zooms_about_the_pointer(show):
    page = show(staff())
    page.add_style_tag(content="#labels { display: none }")
    lit = page.evaluate(COLOURS)[0]
    page.mouse.move(*(spot := page.evaluate(SPOT, "p045")))
    page.mouse.wheel(0, -900)
    page.wait_for_function("explorer.camera.zoom > 10")
    # The wheel's place is in whole pixels, and the zoom magnifies the rest.
    assert page.evaluate(SPOT, "p045") == pytest.approx(spot, abs=view(page)[0])
    spot = page.evaluate(SPOT, "p045")
    page.evaluate("explorer.drawMap()")
    page.mouse.move(spot[0] + 1, spot[1])
    assert "Zoë Åberg" in page.inner_text("#tooltip")
    page.mouse.down()
    page.mouse.move(spot[0] + 21, spot[1], steps=2)
    page.mouse.up()
    assert (title(page), page.evaluate(SPOT, "p045")[0]) == (
        "3 clusters",
        pytest.approx(spot[0] + 20, abs=1),
    )
    page.mouse.click(spot[0] + 20, spot[1])
    page.get_by_label("Show all").click()
    assert title(page) == "Zoë Åberg"
    assert 0 < page.evaluate(COLOURS)[0] < lit / 10


def test_keys_and_fingers_move_the_map(show):
    page = show(staff(), width=390, has_touch=True)
    start = view(page)
    for key in "+", "ArrowRight", "ArrowDown":
        page.locator("#map").press(key)
    assert (np.array(view(page)) > start).all()
    page.locator("#map").press("Enter")
    assert "#node=" in page.url
    page.keyboard.press("Escape")
    assert (title(page), view(page)) == ("3 clusters", start)
    touch, box = page.context.new_cdp_session(page), page.locator("#map").bounding_box()
    for kind, gap in ("touchStart", 20), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0):
        points = [{"x": 195 + side * gap, "y": box["y"] + 150} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("Math.abs(explorer.camera.zoom - 4) < 0.1")


def test_names_never_collide_and_give_way_to_finer_ones_and_then_to_nodes(show):
    page, seen = show(staff()), []
    for zoom in 1, 2.3, 6:
        page.evaluate(
            "zoom => Object.assign(explorer.camera, {zoom, x: explorer.xs[0], y: explorer.ys[0]})",
            zoom,
        )
        boxes = page.evaluate(BOXES)
        for (*_, a, b, c, d), (*_, e, f, g, h) in combinations(boxes, 2):
            assert min(c, g) - max(a, e) < 0.5 or min(d, h) - max(b, f) < 0.5
        seen.append({text for kind, text, *_ in boxes if kind == "cluster"})
    assert seen[1] - seen[0]
    assert (seen[2], "Person0" in [box[1] for box in boxes]) == (set(), True)


def test_colours_follow_a_column_or_confidence_and_dark_mode(show):
    page = show(staff(), color_scheme="dark")
    assert page.evaluate(COLOURS)[1] < 60
    page.select_option("#color", label="office")
    assert set(page.locator("#legend li").all_inner_texts()) == {"Oslo", "Lima", "Pune", "Remote"}
    assert len({each.get_attribute("class") for each in page.locator("#legend i").all()}) == 4
    for column, first in ("joined", "from 2010-01"), ("confidence", "from 0.00"):
        page.select_option("#color", label=column)
        assert page.locator("#legend li").first.inner_text().startswith(first)


def test_a_clusters_panel_has_traits_family_links_and_members_to_sort_and_download(show):
    model = staff()
    page = show(model)
    page.locator("#panel a[href='#cluster=1']").click()
    assert "Lima" in part(page, "What sets it apart").inner_text()
    assert part(page, "Part of").locator("a").get_attribute("href") == "#cluster=0&level=0"
    assert part(page, "Its parts").locator("small").all_inner_texts() == ["22", "18"]
    assert part(page, "Links to").inner_text().count("1 edge") == 2
    assert part(page, "Links to").locator(".bridges a").count() >= 1
    page.get_by_role("button", name="salary").click()
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    table = pd.read_csv(download.value.path())
    assert table["salary"].tolist() == sorted(model.graph_.table["salary"][40:80])
    assert (
        page.locator(".members tbody a").first.get_attribute("href") == f"#node={table['node'][0]}"
    )
    assert "Zoë Åberg" in table["full name"].tolist()
    page.get_by_text("Show more").click()
    assert page.locator(".members tbody tr").count() == 40
    page.select_option("#level", "0")
    assert page.url.endswith("#cluster=0&level=0")


def test_two_clusters_are_compared(show):
    page = show(staff(), "cluster=0")
    page.get_by_role("combobox", name="Compare with").select_option("2")
    page.get_by_role("button", name="Compare").click()
    row = page.locator(".traits tr", has_text="violin").first
    assert (title(page), row.locator("td").all_inner_texts()) == (
        "Clusters 0 and 2",
        ["100%", "0%"],
    )


def test_users_text_stays_text_in_the_page_and_in_downloads(show):
    page = show(hostile(), "cluster=0")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    table = pd.read_csv(download.value.path())
    assert ({"'=1+1", "-5"} <= set(table["node"]), set(table["kind"])) == (True, {HOSTILE[0]})
    page.select_option("#color", label="kind")
    for text in HOSTILE:
        page.fill("#search", text)
        page.press("#search", "Enter")
        assert text in page.inner_text("#panel")
    assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [
        None,
        0,
        2,
    ]


def test_a_sample_says_so_and_counts_all_nodes(show, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_NODES", 100)
    page = show(bare(600, 3), "cluster=1")
    assert "a sample of 9" in page.inner_text("#holds")
    assert page.locator("#panel dd").first.inner_text() == "200"


def test_types_and_overlap_show(show):
    nodes, links, _ = shop()
    graph = load_graph(links, nodes)
    page = show(GraphClusterer(3, overlap=True, effort="fast").fit(graph), "node=p4")
    assert "node_type\nproduct" in page.inner_text("#panel")
    assert "Birch" in part(page, "Why it is here").inner_text()
    assert "strength" in part(page, "Its clusters").inner_text()
    part(page, "Its clusters").locator("a").first.click()
    assert "of customer" in page.inner_text("#panel")
    page = show(GraphClusterer(3, node_type="customer", effort="fast").fit(graph), "node=c1")
    assert "Birch" in part(page, "Why it is here").inner_text()


def test_tracking_draws_its_flow_and_cannot_be_edited(show):
    groups = np.arange(90) % 3
    found = track(
        sequence([groups, groups.clip(max=1), groups.clip(max=1)]), "time", 1, effort="fast"
    )
    page = show(found, "cluster=0", width=390)
    assert [page.locator(f"#flow {tag}").count() for tag in ("rect", "path")] == [7, 5]
    assert "merged into" in page.inner_text("#events")
    assert part(page, "Correct it").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_notebook_shows_the_page_and_its_links_stay_in_the_frame(show):
    assert "iframe" not in GraphClusterer()._repr_mimebundle_()["text/html"]
    page = show('<meta charset="utf-8">' + staff()._repr_mimebundle_()["text/html"])
    frame = page.frame_locator("iframe")
    frame.locator("#panel a[href='#cluster=2']").click()
    assert frame.locator("#panel h2").inner_text().startswith("2 ")


@pytest.mark.parametrize(
    "make", [staff, hostile, lambda: bare(1, 1), lambda: bare(900, 300, edges=False)]
)
def test_any_result_fits_a_phone_with_or_without_rows(show, make):
    for address, rows in ("", True), ("cluster=0", True), ("cluster=0&with=1", False):
        page = show(make(), address, 360, rows)
        assert page.evaluate("document.documentElement.scrollHeight") < 2000
        page.evaluate("document.querySelectorAll('details').forEach(each => { each.open = true })")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_comparison_counts_filled_cells_plurals_and_text_without_spaces(show):
    group, at = np.repeat(np.arange(3), 60), np.arange(180)
    has = (group == 0) | ((group == 1) & (at % 4 == 0))
    words = np.where(has, np.where(group == 0, "font", "fonts"), "game")
    table = pd.DataFrame(
        {"id": at, "about": [f"a free {word} number w{i}" for i, word in enumerate(words)]}
    )
    table["主题"] = [
        f"第{i}篇关于{'机器学习' if own else '天气预报'}的文章" for i, own in enumerate(has)
    ]
    table["team"] = np.where((group == 1) & (at % 2 == 1), None, np.where(has, "red", "blue"))
    page = show(fitted(graph_of(table, group, None), group), "cluster=0&with=1")
    for trait, share in ("font", "25%"), ("机器", "25%"), ("red", "50%"):
        cells = page.locator(".traits tr", has_text=trait).first.locator("td").all_inner_texts()
        assert cells == ["100%", share]
