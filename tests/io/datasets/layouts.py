"""Writers of one tiny graph in each benchmark layout."""

import gzip
import json
import pickle
from collections import defaultdict

import numpy as np
import pandas as pd
import scipy.sparse as sp
import yaml

N = 12
EDGES = np.array([[*range(N - 1), 3, 5, 0], [*range(1, N), 2, 5, 1]])
PAIRS = {(u, u + 1) for u in range(N - 1)}
X = np.random.default_rng(0).integers(0, 4, (N, 5)).astype(np.float32)
Y = np.arange(N) % 3
SPLITS = {"train": [0, 1, 2, 3], "valid": [4, 5, 6, 7], "test": [8, 9, 10, 11]}
MASKS = np.array([np.isin(np.arange(N), nodes) for nodes in SPLITS.values()])
ADJACENCY = (sp.csr_array((np.ones(EDGES.shape[1]), tuple(EDGES)), (N, N)) > 0).astype(np.float32)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_csv(path, rows):
    made(path.parent)
    lines = (",".join(map(str, np.atleast_1d(row))) + "\n" for row in rows)
    path.write_bytes(gzip.compress("".join(lines).encode()))


def planetoid(folder, name="cora", protocol=2):
    graph = defaultdict(list)
    for u, v in EDGES.T.tolist():
        graph[u].append(v)
    test, hot = [11, 8, 10, 9], np.eye(3, dtype=np.int32)[Y]
    parts = {"graph": graph}
    for prefix, rows in ("", slice(4)), ("all", slice(8)), ("t", test):
        parts |= {f"{prefix}x": sp.csr_matrix(X[rows]), f"{prefix}y": hot[rows]}
    for part, value in parts.items():
        (made(folder) / f"ind.{name}.{part}").write_bytes(pickle.dumps(value, protocol))
    (folder / f"ind.{name}.test.index").write_text("\n".join(map(str, test)))


def csr_parts(name, matrix):
    matrix = sp.csr_array(matrix)
    parts = "data", "indices", "indptr", "shape"
    return {f"{name}_{part}": getattr(matrix, part) for part in parts}


def gnn_benchmark(folder, name="graph", **changes):
    arrays = csr_parts("adj", ADJACENCY) | csr_parts("attr", X) | {"labels": Y.astype(np.int8)}
    arrays |= dict(zip(("train_mask", "val_mask", "test_mask"), MASKS, strict=True))
    arrays |= {"metadata": np.array({"pickled": "and never read"}), **changes}
    path = made(folder) / f"{name}.npz"
    np.savez_compressed(path, **{key: value for key, value in arrays.items() if value is not None})
    return path


def yandex(folder):
    masks = {
        f"{name}_masks": np.stack([mask, ~mask])
        for name, mask in zip(("train", "val", "test"), MASKS, strict=True)
    }
    np.savez(made(folder) / "graph.npz", node_features=X, node_labels=Y, edges=EDGES.T, **masks)


def graphsaint(folder):
    sp.save_npz(made(folder) / "adj_full.npz", ADJACENCY)
    np.save(folder / "feats.npy", X.astype(float))
    (folder / "class_map.json").write_text(json.dumps({n: int(Y[n]) for n in range(N)[::-1]}))
    roles = dict(zip(("tr", "va", "te"), SPLITS.values(), strict=True))
    (folder / "role.json").write_text(json.dumps(roles))


def reddit(folder):
    sp.save_npz(made(folder) / "reddit_graph.npz", ADJACENCY.tocoo())
    np.savez(folder / "reddit_data.npz", feature=X, label=Y, node_types=MASKS.argmax(0) + 1)


def wikics(folder):
    content = {
        "features": X.tolist(),
        "labels": Y.tolist(),
        "links": [EDGES[1, EDGES[0] == node].tolist() for node in range(N)],
        "train_masks": MASKS[[0, 1]].tolist(),
        "val_masks": MASKS[[1, 0]].tolist(),
        "test_mask": MASKS[2].tolist(),
    }
    (made(folder) / "data.json").write_text(json.dumps(content))


def _ogb_splits(folder):
    for name, nodes in SPLITS.items():
        write_csv(folder / f"{name}.csv.gz", nodes)


def ogb_csv(folder, labels=Y):
    files = {"edge": EDGES.T, "num-node-list": [N], "num-edge-list": [EDGES.shape[1]]}
    for name, rows in (files | {"node-feat": X, "node-label": labels}).items():
        write_csv(folder / "raw" / f"{name}.csv.gz", rows)
    _ogb_splits(folder / "split/time")


def ogb_binary(folder, labels=Y, save=np.savez, order="C", **changes):
    arrays = {"edge_index": np.array(EDGES, order=order), "node_feat": np.array(X, order=order)}
    arrays |= {"num_nodes_list": [N], "num_edges_list": [EDGES.shape[1]], "node_year": Y + 2000}
    save(made(folder / "raw") / "data.npz", **arrays | changes)
    save(folder / "raw/node-label.npz", node_label=labels[:, None])
    _ogb_splits(folder / "split/time")


def ogb_mag(folder):
    files = {
        "num-node-dict": [["author", "paper"], [20, N]],
        "nodetype-has-label": [["author", "paper"], [False, True]],
        "triplet-type-list": [["author", "writes", "paper"], ["paper", "cites", "paper"]],
        "relations/author___writes___paper/edge": [[19, 0], [7, 0]],
        "relations/author___writes___paper/num-edge-list": [2],
        "relations/paper___cites___paper/edge": EDGES.T,
        "relations/paper___cites___paper/num-edge-list": [EDGES.shape[1]],
        "node-feat/paper/node-feat": X,
        "node-label/paper/node-label": Y,
    }
    for name, rows in files.items():
        write_csv(folder / "raw" / f"{name}.csv.gz", rows)
    _ogb_splits(folder / "split/time/paper")


def graphland(root, name="hm-categories", task="multiclass_classification"):
    folder = made(root / name / "raw" / name)
    rng = np.random.default_rng(1)
    features = pd.DataFrame(
        {
            "kind": [0, 1, 2, 1] * 2 + [3, 0, 1, 2],
            "share": rng.random(N),
            "price": rng.integers(1, 9, N).astype(float),
            "flag": np.arange(N) % 2,
        },
        index=np.arange(N)[::-1] + 100,
    )
    features.iloc[2, 1] = features.iloc[5, 2] = np.nan
    features.to_csv(folder / "features.csv")
    pd.DataFrame({"group": np.where(np.arange(N) == 1, np.nan, Y)}).to_csv(folder / "targets.csv")
    pd.DataFrame(EDGES.T, columns=["a", "b"]).to_csv(folder / "edgelist.csv", index=False)
    for split in "RL", "TH":
        masks = pd.DataFrame(MASKS.T, columns=["train", "val", "test"])
        masks.to_csv(folder / f"split_masks_{split}.csv")
    info = {
        "task": task,
        "target_name": "group",
        "numerical_features_names": ["share", "price"],
        "fraction_features_names": ["share"],
        "categorical_features_names": ["kind", "flag"],
    }
    (folder / "info.yaml").write_text(yaml.safe_dump(info))
    return features


def _write_lines(path, rows, separator, header=()):
    lines = [*header, *(separator.join(map(str, row)) for row in rows)]
    (made(path.parent) / path.name).write_text("".join(f"{line}\n" for line in lines))


def geom_gcn(folder, name="texas"):
    header, order = "feature", range(N)
    cells = [",".join(f"{value:g}" for value in row) for row in X]
    if name == "film":
        header, order = "feature(feature_amount:4)", order[::-1]
        cells = [",".join(map(str, np.flatnonzero(row)[::-1])) for row in X]
    rows = [(node, cells[node], Y[node]) for node in order]
    _write_lines(folder / "out1_node_feature_label.txt", rows, "\t", [f"node_id\t{header}\tlabel"])
    _write_lines(folder / "out1_graph_edges.txt", EDGES.T, "\t", ["node_id\tnode_id"])
    for split in range(10):
        masks = zip(("train_mask", "val_mask", "test_mask"), np.roll(MASKS, split, 1), strict=True)
        np.savez(folder / f"{name}_split_0.6_0.2_{split}.npz", **dict(masks))


def actor(folder):
    geom_gcn(folder, "film")


def musae(folder, name="graph", target=Y):
    np.savez(made(folder) / f"{name}.npz", features=X, edges=EDGES.T, target=target)


def attributed(folder):
    sp.save_npz(made(folder) / "attrs.npz", sp.csr_matrix(X))
    _write_lines(folder / "edgelist.txt", EDGES.T, " ")
    _write_lines(folder / "labels.txt", enumerate(Y + 1), " ")


def airports(folder):
    codes = 9000 - 7 * np.arange(N)
    _write_lines(folder / "usa-airports.edgelist", codes[EDGES.T], " ")
    _write_lines(
        folder / "labels-usa-airports.txt", zip(codes, Y, strict=True), " ", ["node label"]
    )


def npy_set(folder, name="acm"):
    for part, values in ("adj", ADJACENCY.toarray()), ("feat", X.astype(float)), ("label", Y):
        np.save(made(folder) / f"{name}_{part}.npy", values)
