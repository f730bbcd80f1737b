import pytest

from pyagc import InputError
from pyagc.bench import Plan
from pyagc.methods import list_methods, register_model


def rows(**plan):
    return {run.name: run for run in Plan(**{"datasets": ["a"], "seeds": [0], **plan}).runs()}


@pytest.mark.parametrize("preset", ["cora", "photo"])
def test_presets_are_valid_plans(preset):
    assert len({run.method for run in Plan.read(preset).runs()}) == 17


def test_a_method_listed_twice_keeps_both_entries():
    methods = [{"dmon": {"lam": 2, "epochs": 5}}, {"dmon": {"lam": 3, "epochs": 5}}, "sgc", "sgc"]
    found = {name: run.settings.get("lam") for name, run in rows(methods=methods).items()}
    assert found == {"dmon (lam=2)": 2, "dmon (lam=3)": 3, "sgc": None}
    assert list(rows(methods=["sgc", {"sgc": {"K": 1}}])) == ["sgc", "sgc (K=1)"]


def test_a_key_that_the_file_repeats_is_refused(tmp_path):
    (tmp_path / "plan.yaml").write_text("methods:\n  dmon: {lam: 1}\n  dmon: {lam: 2}\n")
    with pytest.raises(InputError, match="line 3 repeats the key 'dmon'"):
        Plan.read(tmp_path / "plan.yaml")


def test_a_grid_is_every_combination():
    grid = {"lam": [0.1, 1], "fan_out": [[5], [5, 5]]}
    found = rows(methods={"dmon": {"epochs": 7, "grid": grid}})
    assert len({run.key for run in found.values()}) == 4
    settings = found["dmon (lam=0.1, fan_out=[5, 5])"].settings
    assert (settings["lam"], settings["fan_out"], settings["epochs"]) == (0.1, [5, 5], 7)


def test_the_more_particular_setting_wins():
    plan = Plan(
        {"a": None, "b": {"epochs": 2, "n_clusters": 5}, "c": {"epochs": 2}},
        {"gae": None, "dgi": {"epochs": 3, "per_dataset": {"c": {"epochs": 4}}}, "sgc": None},
        [0],
        {"epochs": 1},
    )
    runs = plan.runs()
    assert [run.settings.get("epochs") for run in runs] == [1, 3, None, 2, 3, None, 2, 4, None]
    assert [run.n_clusters for run in runs[::3]] == ["classes", 5, "classes"]
    assert plan.runs() == runs


def test_the_plain_protocol_gives_all_the_same_and_each_row_says_what_it_got():
    register_model("mine", None, needs_k=True)
    names = [method.name for method in list_methods()]

    def given(**plan):
        return {name: run.row["given"] for name, run in rows(methods=names, **plan).items()}

    usual, helped = given(), given(settings={"compress": 64, "warm_start": True})
    assert (usual["mine"], usual["node2vec"]) == ("raw features", "no features, lowest-loss epoch")
    assert usual["dmon"] == "features compressed to 128, warm start"
    assert helped["mine"] == helped["dmon"] == "features compressed to 64, warm start"
    plain = given(protocol="plain")
    assert plain.pop("auto") == "features compressed by the method"
    inputs = {words.removesuffix(", lowest-loss epoch") for words in plain.values()}
    assert inputs == {"raw features", "no features"}


def test_robustness_adds_runs_to_those_on_the_sound_graph():
    runs = Plan(["a"], seeds=[0], robustness={"drop_edges": [0.4, 0, 0.2], "add_edges": 2}).runs()
    expected = [(None, 0), ("drop_edges", 0.2), ("drop_edges", 0.4), ("add_edges", 2)]
    assert [(run.perturbation, run.level) for run in runs] == expected
    assert runs[0] == Plan(["a"]).runs()[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": []}, "needs datasets"),
        ({"datasets": ["a", {"a": {"epochs": 1}}]}, "listed twice"),
        ({"datasets": {"a": {"n_cluster": 1}}}, "Unknown setting"),
        ({"methods": ["dmom"]}, "Did you mean 'dmon'"),
        ({"methods": ["dmon"], "settings": {"epoch": 1}}, "Did you mean 'epochs'"),
        ({"methods": {"dmon": 3}}, "must hold settings"),
        ({"methods": {"dmon": {"grid": {"lam": 1}}}}, "must list values"),
        ({"methods": {"dmon": {"grid": {"lamb": [1]}}}}, "Did you mean 'lam'"),
        ({"methods": {"dmon": {"per_dataset": {"A": {}}}}}, "Did you mean 'a'"),
        ({"methods": {"sgc": {"grid": {"K": [1]}}, "sgc (K=1)": {"method": "ssgc"}}}, "Rename"),
        ({"seeds": ["x"]}, "seed"),
        ({"n_clusters": "many"}, "whole number"),
        ({"time_limit": -1}, "above 0"),
        ({"protocol": "plane"}, "Did you mean 'plain'"),
        ({"robustness": {"drop_edge": [0.1]}}, "Did you mean 'drop_edges'"),
        ({"robustness": {"drop_edges": [20]}}, "from 0 to 1"),
        ({"best_epoch": "yes"}, "true, false or a number"),
    ],
)
def test_a_bad_plan_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        rows(**changes)
