"""Other Polynormers' weights, as the options and the ``state_dict`` of ours."""

from collections.abc import Mapping
from typing import Any

import torch
import torch_geometric.nn.models as pyg
from torch import Tensor
from torch_geometric.nn import GATConv

from pyagc.utils.errors import InputError

State = dict[str, Tensor]
Converted = tuple[dict[str, Any], State]

#: Our parts of a local layer, and the lists that hold them in both other models.
_LOCAL_PARTS = {
    "conv": "local_convs",
    "factor": "h_lins",
    "skip": "lins",
    "norm": "lns",
    "pre_norm": "pre_lns",
}
#: Our parts of a global layer, and their names in PyG and in the paper's model.
_GLOBAL_PARTS = {
    "attention.query": ("q", "q_lins"),
    "attention.key": ("k", "k_lins"),
    "attention.value": ("v", "v_lins"),
    "factor": ("h_lins", "h_lins"),
    "norm": ("lns", "lns"),
}


def from_pyg(model: Any) -> Converted:
    """The options and the weights that reproduce PyG's `model`."""
    if not isinstance(model, pyg.Polynormer):
        raise InputError(
            f"from_pyg takes a torch_geometric.nn.models.Polynormer, not {type(model).__name__}. "
            "If you have a state_dict, load it into one first.",
            option="model",
        )
    source, conv, attention = dict(model.state_dict()), model.local_convs[0], model.global_attn
    width, local_attn = model.pred_local.in_features, isinstance(conv, GATConv)
    heads = attention[0].heads if attention else getattr(conv, "heads", 1)
    # With several heads, PyG builds global layers that are too narrow for their input.
    has_global = len(attention) > 0 and attention[0].k.in_features == width
    if model._global and not has_global:
        raise InputError(
            "This model's global stage is on, but has no layer that PyG can run. "
            "Set model._global = False to take its local stage.",
            option="model",
        )
    options = {
        "in_channels": model.lin_in.in_features,
        "hidden_channels": width // heads,
        "out_channels": model.pred_local.out_features,
        "local_layers": len(model.local_convs),
        "global_layers": len(attention) if has_global else 0,
        "in_dropout": model.in_drop,
        "dropout": model.dropout,
        "heads": heads,
        "beta": max(model.beta, 0),
        "learn_beta": model.beta < 0,  # PyG takes a negative β as it is.
        "pre_ln": model.pre_ln,
        "post_bn": model.post_bn,
        "local_attn": local_attn,
        "self_loops": conv.add_self_loops,
        "conv_bias": conv.bias is not None,
        "gated": False,
        "local_output": True,
        "use_global": model._global,
    }
    state = _local_stage(source, len(model.local_convs))
    for i in range(len(model.local_convs) if model.post_bn else 0):
        layer = f"local_stage.{i}"
        state |= _take(source, f"post_bns.{i}", f"{layer}.batch_norm")
        # Our layer has no bias before a BatchNorm: it would only move the mean.
        bias = state.pop(f"{layer}.skip.bias") + state.pop(f"{layer}.conv.bias", 0)
        mean = f"{layer}.batch_norm.running_mean"
        state[mean] = state[mean] - bias
    if has_global:
        first = attention[0]
        options.update(global_dropout=first.dropout.p, qk_shared=first.qk_shared)
        options.update(qkv_bias=first.k.bias is not None)
        for i in range(len(attention)):
            for ours, (theirs, _) in _GLOBAL_PARTS.items():
                state |= _take(source, f"global_attn.{i}.{theirs}", f"global_stage.{i}.{ours}")
            state |= _take(source, f"global_attn.{i}.lin_out", f"global_outputs.{i}")
        state |= _ends(source)
    else:
        state |= _take(source, "pred_local", "output")
    if model.beta < 0:
        beta = model.pred_local.weight.new_full((width,), model.beta)
        for stage in ("local", "global"):
            layers = range(options[f"{stage}_layers"])
            state |= {f"{stage}_stage.{i}.beta.weight": beta for i in layers}
    return options, _heads_first(state, heads)


def from_paper(state_dict: Mapping[str, Tensor], heads: int | None) -> Converted:
    """The sizes and the weights of the authors' model."""
    source = dict(state_dict) if isinstance(state_dict, Mapping) else {}
    needed = ("betas", "global_attn.betas", "local_convs.0.att_src", "lin_in.weight")
    if missing := [name for name in (*needed, "pred_local.weight") if name not in source]:
        raise InputError(
            f"This is no state_dict of the authors' model.py: it lacks {missing[0]!r}. If it is "
            "a checkpoint, pass the model's own entry. For PyG's model, use from_pyg.",
            option="state_dict",
        )
    _, found, hidden_channels = source["local_convs.0.att_src"].shape
    if heads not in (None, found):
        raise InputError(f"These weights have {found} heads, not {heads}.", option="heads")
    betas = {"local": source.pop("betas"), "global": source.pop("global_attn.betas")}
    options = {
        "in_channels": source["lin_in.weight"].size(1),
        "hidden_channels": hidden_channels,
        "out_channels": source["pred_local.weight"].size(0),
        "local_layers": len(betas["local"]),
        "global_layers": len(betas["global"]),
        "heads": found,
        "pre_ln": "pre_lns.0.weight" in source,
        "qk_shared": "global_attn.q_lins.0.weight" not in source,
    }
    state = _local_stage(source, len(betas["local"])) | _take(source, "lin_in", "input")
    for stage, rows in betas.items():
        state |= {f"{stage}_stage.{i}.beta.weight": row for i, row in enumerate(rows)}
    for i in range(len(betas["global"])):
        for ours, (_, theirs) in _GLOBAL_PARTS.items():
            state |= _take(source, f"global_attn.{theirs}.{i}", f"global_stage.{i}.{ours}")
    state |= _take(source, "global_attn.lin_out", "global_outputs.0") | _ends(source)
    if source:
        raise InputError(
            f"The authors' model.py has no {next(iter(source))!r}, so these weights are another "
            "model's.",
            option="state_dict",
        )
    return options, _heads_first(state, found)


def _take(source: State, theirs: str, ours: str) -> State:
    """Remove the tensors of the part `theirs` from `source`, and name them after `ours`."""
    names = [name for name in source if name.startswith(f"{theirs}.")]
    return {ours + name.removeprefix(theirs): source.pop(name) for name in names}


def _local_stage(source: State, layers: int) -> State:
    state: State = {}
    for i in range(layers):
        # Older releases of PyG saved GAT's one projection under two names.
        state |= _take(source, f"local_convs.{i}.lin_dst", f"local_stage.{i}.conv.lin")
        state |= _take(source, f"local_convs.{i}.lin_src", f"local_stage.{i}.conv.lin")
        for ours, theirs in _LOCAL_PARTS.items():
            state |= _take(source, f"{theirs}.{i}", f"local_stage.{i}.{ours}")
    return state


def _ends(source: State) -> State:
    """The norm between the stages, and the projection of each."""
    state = _take(source, "ln", "global_norm") | _take(source, "pred_global", "output")
    return state | _take(source, "pred_local", "output_local")


def _heads_first(state: State, heads: int) -> State:
    """`state` with each head's channels side by side. The other models interleave the heads."""

    def regroup(tensor: Tensor, dim: int) -> Tensor:
        order = torch.arange(tensor.size(dim), device=tensor.device).view(-1, heads).t()
        return tensor.index_select(dim, order.flatten())

    for name, tensor in state.items():
        if name.startswith("global_stage."):
            state[name] = regroup(tensor, 0)
        elif name.startswith("global_outputs.") and name.endswith(".weight"):
            state[name] = regroup(tensor, 1)
    return state
