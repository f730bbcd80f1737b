import json
from pathlib import Path

import numpy as np
import pandas as pd

from tests.typed_graphs import sequence, shop, write_shop


def test_a_typed_folder_is_inspected_clustered_edited_and_predicted(pyagc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shop(Path("shop"))
    assert "product_brand     product   brand    60" in pyagc("inspect shop").out
    flags = "--node-type customer --label taste --relation-weight customer_day=0 -k 3 --overlap"
    run = pyagc(f"cluster shop {flags}")
    assert (run.status, run.err) == (0, "")
    assert "'customer_day' 0 (as set)" in run.out
    clusters = pd.read_csv("run/clusters.csv")
    assert clusters["node"].tolist() == shop()[0]["customer"]["id"].tolist()
    assert pyagc("edit run --merge 0,1 --no-report").status == 0
    memberships = pd.read_csv("run/memberships.csv")
    assert list(memberships) == ["node", "cluster", "strength"]
    assert set(memberships["cluster"]) == {0, 2}
    assert "links by product to brand" in pyagc("why run c3").out
    assert pyagc("predict run shop --label taste").status == 0
    assert pd.read_csv("prediction/clusters.csv").equals(pd.read_csv("run/clusters.csv"))
    assert pyagc("update run shop --no-report").status == 0


def test_a_table_for_each_type_is_recorded(pyagc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shop(Path("shop"))
    tables = "--nodes shop/customer.csv --nodes shop/product.csv"
    assert pyagc(f"cluster shop/customer_product.csv {tables} --no-report").status == 0
    assert len(json.loads(Path("run/run.json").read_text())["source"]["nodes"]) == 2
    assert pd.read_csv("run/members.csv")["node_type"].value_counts().tolist() == [150, 60]
    assert pyagc("why run p3").status == 0


def test_track_writes_its_tables_and_names_a_bad_line(pyagc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    groups = np.arange(90) % 3
    edges = sequence([groups, groups, groups.clip(max=1), groups.clip(max=1)])
    edges["time"] = pd.Timestamp("2026-03-02") + pd.to_timedelta(7 * edges["time"], "D")
    edges.to_csv("mail.csv", index=False)
    run = pyagc("track mail.csv --time time --window 7D --effort fast")
    assert "Window 2: cluster" in run.out
    assert pd.read_csv("tracking/events.csv")["event"].tolist() == ["merge"]
    assert list(pd.read_csv("tracking/timeline.csv")) == ["window", "node", "cluster"]
    assert Path("tracking/report.html").exists()
    Path("mail.csv").write_text(Path("mail.csv").read_text() + "1,2,2026-13-45\n")
    assert f"mail.csv, line {len(edges) + 2}" in pyagc("track mail.csv --time time --window 7D").err


def test_no_rows_holds_through_edits_and_updates(pyagc, people):
    run = pyagc("cluster edges.csv --nodes people.csv --method leiden --out with")
    assert "report.html holds your rows" in run.out
    assert "holds your rows" in Path("with/report.html").read_text()
    run = pyagc("cluster edges.csv --nodes people.csv --method leiden --no-rows")
    assert "holds your rows" not in run.out
    assert pyagc("edit run --merge 0,1").status == pyagc("update run edges.csv").status == 0
    for folder in "run", "run-2":
        assert '"columns":[]' in Path(folder, "report.html").read_text()


def test_a_column_that_an_update_drops_leaves_the_page_and_earlier_ones_stay_out(pyagc, people):
    pyagc("cluster edges.csv --nodes people.csv --drop a,b --effort fast")
    assert "team 2" in Path("run/summary.csv").read_text()
    assert pyagc("update run edges.csv --drop team").status == 0
    assert "team 2" not in Path("run-2/report.html").read_text()
    assert {"a", "b", "c", "team"} & set(pd.read_csv("run-2/members.csv")) == {"c"}
