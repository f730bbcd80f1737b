import numpy as np
import pytest
from scipy import stats

from pyagc.bench.paired import holm, paired_table, paired_tests
from pyagc.bench.read_back import as_frame
from pyagc.bench.tables import paper_tables, summary
from pyagc.bench.typeset import latex, markdown


def runs_of(scores):
    """A frame with these NMIs for each dataset and name, seed by seed. None is a timeout."""
    return as_frame(
        {"dataset": dataset, "name": name, "seed": seed, "nmi": nmi, "given": "raw features"}
        | {"status": "timeout" if nmi is None else "ok", "perturbation": None, "level": 0}
        | {"seconds": 1 + 2 * seed, "peak_mib": 100 + 20 * seed}
        for (dataset, name), values in scores.items()
        for seed, nmi in enumerate(values)
    )


def test_the_summary_gives_mean_and_deviation_and_keeps_text_as_text():
    table = summary(runs_of({("a_b|c", "m"): [0.5, 0.7, None]}))
    assert r"| a_b\|c | m | 60.0 ± 14.1 | 2.0 | 120 | 2/3 (timeout) | raw features |" in markdown(
        table
    )
    assert r"a\_b\textbar{}c & m & 60.0 $\pm$ 14.1 & 2.0 & 120 & 2/3 (timeout) &" in latex(table)


def test_a_papers_table_has_datasets_across_the_best_in_bold_and_the_mean_rank():
    runs = runs_of(
        {("data/a.npz", "m"): [0.5, 0.7], ("data/a.npz", "n"): [0.6, None]}
        | {("data/a.npz", "o"): [0.1, 0.1], ("b", "m"): [None, None]}
        | {("b", "n"): [0.3, 0.3], ("b", "o"): [0.2, 0.2]}
    )
    runs.loc[4:5, "best_epoch_nmi"] = 0.99
    (table,) = paper_tables(runs)
    assert markdown(table).splitlines()[:5] == [
        "| Method | a | a† | b | Mean rank | Given |",
        "| --- | --: | --: | --: | --: | --- |",
        "| m | **60.0 ± 14.1** | - | - | 2.25 | raw features |",
        "| n | **60.0 (1/2)** | - | **30.0 ± 0.0** | **1.25** | raw features |",
        "| o | 10.0 ± 0.0 | 99.0 ± 0.0 | 20.0 ± 0.0 | 2.50 | raw features |",
    ]
    assert "no model is chosen by it" in table.caption
    assert r"m & \textbf{60.0 $\pm$ 14.1} & - & - & 2.25 & raw features \\" in latex(table)
    assert latex(table).isascii()


def test_holms_correction():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.005, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.025, 0.6])


def test_paired_tests_are_scipys_on_the_seeds_that_both_finished():
    m, n = np.random.default_rng(0).random((2, 6, 5))
    scores = {(f"d{i}", name): list(own[i]) for name, own in [("m", m), ("n", n)] for i in range(6)}
    scores["d0", "n"][2] = None
    runs = runs_of(scores)
    tests = paired_tests(runs).set_index("dataset")
    both = [0, 1, 3, 4]
    assert tests["pairs"].tolist() == [4, 5, 5, 5, 5, 5, 6]
    assert tests["p"]["d0"] == pytest.approx(stats.ttest_rel(m[0, both], n[0, both]).pvalue)
    assert tests["difference"]["d1"] == pytest.approx((m[1] - n[1]).mean())
    means = runs.pivot_table("nmi", "dataset", "name")
    assert tests["p"]["(all)"] == pytest.approx(stats.wilcoxon(means["m"], means["n"]).pvalue)


def test_methods_that_ignore_the_seed_get_no_false_certainty():
    scores = {"m": [0.5] * 3, "n": [0.4] * 3, "o": [0.1, 0.11, 0.12], "failed": [None] * 3}
    tests = paired_tests(runs_of({("a", name): values for name, values in scores.items()}))
    assert tests["p"].isna().tolist() == [True, False, False]
    assert tests["p_holm"][1] == pytest.approx(2 * tests["p"][1])
    assert "| a | NMI | m | n | 3 | +10.0 | - | - |" in markdown(paired_table(tests))


def test_a_dataset_on_which_all_runs_failed_keeps_its_column():
    (table,) = paper_tables(runs_of({("a", "m"): [0.5], ("b", "m"): [None]}))
    assert markdown(table).startswith("| Method | a | b |")
