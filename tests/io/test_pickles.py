import gzip
import pickle

import networkx as nx
import pytest
import torch

from pyagc.io import load_graph
from pyagc.utils.errors import InputError


@pytest.mark.parametrize("as_zip", [True, False])
def test_torch_save_is_named(tmp_path, as_zip):
    torch.save({"x": torch.eye(2)}, tmp_path / "graph.bin", _use_new_zipfile_serialization=as_zip)
    with pytest.raises(InputError, match=r"pickle from torch\.save.*torch\.load"):
        load_graph(tmp_path / "graph.bin")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("value", [nx.Graph([(1, 2)]), {1: [2]}, [(1, 2)]])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pickle_is_named_by_its_content(tmp_path, protocol, value, pack):
    (tmp_path / "graph.dat").write_bytes(pack(pickle.dumps(value, protocol)))
    with pytest.raises(InputError, match="it is a pickle"):
        load_graph(tmp_path / "graph.dat")


def test_a_pickle_in_a_folder_is_passed_over(tmp_path):
    (tmp_path / "cache.pkl").write_bytes(pickle.dumps({}))
    (tmp_path / "edges.csv").write_text("source,target\na,b\n")
    assert load_graph(tmp_path).n_edges == 1
