import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn import metrics

from pyagc import GraphClusterer, InputError
from pyagc.bench import Plan, Results, run_sweep
from pyagc.cli import main

PLUGIN = Path(__file__).parents[2] / "examples" / "own_method.py"


def bench(*line):
    with pytest.raises(SystemExit, match="0"):
        main(["bench", *map(str, line)])


def test_a_users_own_method_and_encoder_run_beside_a_failing_one(graph, tmp_path, capsys):
    plan, out = tmp_path / "plan.yaml", tmp_path / "out"
    methods = {
        "=mine": {"method": "pull", "encoder": "two_hops", "epochs": 9},
        "dgi": {"lr": -1},
    }
    plan.write_text(json.dumps({"datasets": [graph], "methods": methods}))
    more = ["--robustness", "drop_edges=0.5", "--best-epoch", "--plugin", PLUGIN, "--out", out]
    bench(plan, "--seeds", "4", "--set", "epochs=20", *more)
    mine, broken, damaged, _ = pd.read_csv(out / "runs.csv").itertuples()
    assert (mine.name, mine.seed, mine.status, mine.n_clusters) == ("'=mine", 4, "ok", 3)
    assert mine.nmi > 0.5
    assert mine.peak_mib > 50
    assert mine.torch.startswith("2.")
    assert json.loads(mine.settings)["epochs"] == 20
    assert (damaged.perturbation, damaged.level) == ("drop_edges", 0.5)
    assert damaged.modularity != mine.modularity
    assert broken.status == "failed"
    assert "lr must be" in broken.message
    assert "lr must be" in (out / "records" / f"{broken.record}.log").read_text()
    assert "0/1 (failed)" in capsys.readouterr().out
    for figure in ("quality_time", "curves", "robustness"):
        assert (out / f"{figure}.png").read_bytes().startswith(b"\x89PNG")
    for table in ("table.md", "table.tex", "paper.md", "paper.tex"):
        assert f"{100 * mine.nmi:.1f}" in (out / table).read_text(encoding="utf-8")


def test_kept_labels_give_the_scores_and_the_best_epoch_chooses_nothing(
    graph, tmp_path, no_figures
):
    settings = {"epochs": 6, "lr": 0.3, "hidden_channels": 8, "keep_best": False}
    plan = Plan([graph], ["dgi", "dmon"], [1], settings, best_epoch=2)
    run_sweep(plan, tmp_path / "out", fork=True)
    results = Results(tmp_path / "out")
    for run in results.runs.itertuples():
        alone = GraphClusterer(3, run.method, 1, settings=settings).fit(graph)
        labels, history = results.labels(run.record), results.history(run.record)
        assert labels["cluster"].tolist() == alone.labels_.tolist()
        assert history["total"].tolist() == alone.history_
        assert history["nmi"].dropna().index.tolist() == [2, 4, 6]
        assert (run.kept_epoch, run.nmi) == (6, history["nmi"][6])
        best = history["nmi"].idxmax(), history["nmi"].max()
        assert (run.best_epoch, run.best_epoch_nmi) == best
        silhouette = metrics.silhouette_score(alone.embedding_, alone.labels_)
        assert run.silhouette == pytest.approx(silhouette, abs=1e-5)
    for column, metric in {
        "ami": metrics.adjusted_mutual_info_score,
        "homogeneity": metrics.homogeneity_score,
        "completeness": metrics.completeness_score,
    }.items():
        assert results.score(metric).tolist() == pytest.approx(results.runs[column].tolist())


def test_an_interrupted_sweep_goes_on(tmp_path, made):
    def interrupt(row):
        if row["seed"] == 13:
            raise KeyboardInterrupt

    plan = Plan(["a"], seeds=[0, 13, 2])
    with pytest.raises(KeyboardInterrupt):
        run_sweep(plan, tmp_path, on_run=interrupt)
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 2
    assert run_sweep(plan, tmp_path)["status"].tolist() == ["ok", "failed", "ok"]
    run_sweep(plan, tmp_path, retry_failed=True)
    run_sweep(Plan(["a"], seeds=[0], settings={"effort": "fast"}), tmp_path)
    next((tmp_path / "records").glob(f"{made[2].key}.json")).write_text("{")
    run_sweep(plan, tmp_path)
    assert [run.seed for run in made] == [0, 13, 2, 13, 0, 2]


def test_a_smaller_plan_loses_no_row_and_a_new_name_makes_no_run(tmp_path, made):
    run_sweep(Plan(["a"], ["sgc", "ssgc"], [0, 1]), tmp_path)
    returned = run_sweep(Plan(["a"], {"mine": {"method": "ssgc"}}, [1]), tmp_path)
    rows = pd.read_csv(tmp_path / "runs.csv")
    assert (len(made), returned["name"].tolist()) == (4, ["mine"])
    assert sorted(rows["name"]) == ["mine", "sgc", "sgc", "ssgc"]
    assert rows["in_plan"].tolist() == [True, False, False, False]


def test_flags_win_over_every_part_of_the_file(tmp_path, made):
    plan = tmp_path / "plan.yaml"
    plan.write_text("""
        datasets: {a: {n_clusters: 4, epochs: 1, lr: 0.5}, b: }
        methods:
          - dmon: {lam: 1, grid: {epochs: [2, 3]}, per_dataset: {a: {epochs: 4}, b: {lr: 1}}}
          - dmon: {lam: 2}
          - sgc
    """)
    flags = "--datasets a --methods dmon,gae --seeds 0 -k 5 --set epochs=9 --protocol plain"
    bench(plan, *flags.split(), "--out", tmp_path / "out")
    assert [run.settings.get("lam") for run in made] == [1, 2, None]
    assert {
        (run.dataset, run.n_clusters, *map(run.settings.get, ["epochs", "lr", "compress"]))
        for run in made
    } == {("a", 5, 9, 0.5, 0)}


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(InputError, match="other than a sweep"):
        run_sweep(Plan(["a"]), tmp_path)
    with pytest.raises(InputError, match="no runs"):
        Results(tmp_path)


@pytest.mark.parametrize(("plan", "jobs"), [(Plan(["a"], ["dmom"]), 1), (Plan(["a"]), 0)])
def test_a_bad_request_writes_nothing(tmp_path, plan, jobs):
    with pytest.raises(InputError):
        run_sweep(plan, tmp_path / "out", jobs=jobs)
    assert not (tmp_path / "out").exists()
