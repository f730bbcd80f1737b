"""Edits in the page, in Chromium. Python must make of them what the page showed."""

import numpy as np
import pytest

from pyagc import GraphClusterer, InputError
from tests.explain.people import embedding_of
from tests.graphs import two_levels
from tests.report.results import bare, fitted, staff

LEVELS = """() => { const { data, tree } = explorer;
  return data.levels.map((_, level) => data.ids.map((_, node) => tree.clusterOf(level, node))) }"""
TICK = "document.querySelectorAll('.members input').forEach((box, at) => at < 4 && box.click())"
GIVEN = """() => explorer.tree.clusters.map(each =>
  [...each.values()].filter(c => c.given).map(c => [c.number, c.name]))"""


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose(page, title, cluster):
    page.get_by_role("combobox", name=title).select_option(str(cluster))


def visit(page, address):
    page.evaluate(
        "address => { location.hash = address; dispatchEvent(new Event('hashchange')) }", address
    )


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download edits.json")
    return download.value.path()


def assert_same(page, model):
    assert page.evaluate(LEVELS) == [labels.tolist() for labels in model.levels_]
    given = [level.names for level in model._fitted.partition.levels]
    assert [dict(each) for each in page.evaluate(GIVEN)] == given


def test_each_edit_by_its_button_then_again_from_the_same_page(show):
    model = staff().rename({0: "Violins"})
    page = show(model, "cluster=1")
    page.get_by_label("Name", exact=True).fill("Violins")
    press(page, "Rename")
    assert page.locator("#edits").is_hidden()
    page.get_by_label("Name", exact=True).fill(" Night  <shift> ")
    press(page, "Rename")
    press(page, "Split into its 2 parts")
    choose(page, "Merge with", 2)
    press(page, "Merge")
    page.locator(".members input").first.check()
    choose(page, "Move the ticked", 3)
    press(page, "Move ticked")
    assert page.inner_text("#edit-count") == "4 edits"
    assert_same(page, model.apply_edits(downloaded(page)))
    assert (model.given_names_, np.bincount(model.labels_).tolist()) == (
        {0: "Violins", 1: "Night <shift>"},
        [40, 61, 0, 19],
    )
    visit(page, "node=p003")
    choose(page, "Move to", 3)
    press(page, "Move here")
    assert "You moved it here" in page.inner_text("#panel")
    assert_same(page, model.apply_edits(downloaded(page)))
    press(page, "Undo")
    assert_same(page, model.undo())
    page.keyboard.press("Control+z")
    assert_same(page, model.undo())


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_at_every_level_come_out_the_same(show, seed):
    rng = np.random.default_rng(seed)
    finest = rng.permutation(np.r_[0:12, rng.integers(12, size=40)])
    model = fitted(
        bare(52, 1).graph_, finest // 2, embedding_of(finest), others=[finest // 4, finest]
    )
    page = show(model)
    for step in range(14):
        level = rng.integers(3)
        labels = page.evaluate(LEVELS)[level]
        if len(set(labels)) < 2:
            continue
        first, second = rng.choice(np.unique(labels), 2, replace=False)
        visit(page, f"cluster={first}&level={level}")
        if (split := page.get_by_role("button", name="Split")).count() and step % 4 == 3:
            split.click()
        elif step % 4 == 0:
            page.get_by_label("Name", exact=True).fill(f"name {step}")
            press(page, "Rename")
        elif step % 4 == 1:
            choose(page, "Merge with", second)
            press(page, "Merge")
        else:
            page.evaluate(TICK)
            choose(page, "Move the ticked", second)
            press(page, "Move ticked")
    assert_same(page, model.apply_edits(downloaded(page)))


def test_leaving_asks_only_while_edits_are_not_downloaded(show):
    page, asked = show(staff(), "cluster=1"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    press(page, "Split")
    downloaded(page)
    page.reload()
    assert asked == []
    press(page, "Split")
    page.reload()
    assert asked == ["beforeunload"]


def test_python_splits_by_the_next_level_and_refuses_another_runs_move():
    model = GraphClusterer(3, effort="fast").fit(two_levels())
    inside, finer = model.labels_ == 0, model.levels_[model.level_ + 1]
    model.split(0, into="next_level")
    assert (
        len({*zip(model.labels_[inside], finer[inside], strict=True)}) == model.n_clusters_ - 2 == 3
    )
    with pytest.raises(InputError, match="No finer level divides"):
        model.split(0, into="next_level")
    elsewhere = int(model.levels_[-1][model.labels_ == 1][0])
    with pytest.raises(InputError, match="other clusters"):
        model.apply_edits([{"op": "move", "nodes": [0], "to": 2, "within": elsewhere}])


def test_a_page_that_lacks_an_edit_of_the_run_is_refused(show):
    page = show(model := staff(), "cluster=1")
    press(page, "Split")
    model.apply_edits(downloaded(page))
    press(page, "Undo")
    press(page, "Merge")
    with pytest.raises(InputError, match="lacks the run's last 1 edit"):
        model.apply_edits(downloaded(page))
    assert_same(page, model.undo().apply_edits(downloaded(page)))
