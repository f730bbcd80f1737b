"""What researchers' programs rely on beyond the surface: defaults, PyG's classes, deeper paths.

To record a release, run this file with that release on the path:
``python tests/promises/interface.py > tests/promises/interfaces/COMMIT.json``.
"""

import inspect
import json
from importlib import import_module
from pkgutil import resolve_name

PACKAGES = ["clusters", "data", "encoders", "metrics", "models", "nn", "transforms", "utils"]
# Names that programs import from a module, and not from its package.
IN_MODULES = [
    "pyagc.clusters.neuromap_cluster_head._mk_smart_teleportation_flow",
    "pyagc.clusters.neuromap_cluster_head._mk_smart_teleportation_flow_sparse",
    "pyagc.encoders.h2gcn.H2GCN",
    "pyagc.encoders.h2gcn.H2GCNConv",
    "pyagc.encoders.sgformer.SGFormer",
    "pyagc.encoders.tuned_gnn.TunedGNN",
    "pyagc.models.magi.MAGINeighborLoader",
    "pyagc.models.magi.MAGIRandomWalkSampler",
    "pyagc.models.magi.precompute_full_graph_positive_pairs",
    "pyagc.models.s2cag.snem_rounding",
    "pyagc.models.s3gc.CompositeOptimizer",
    "pyagc.models.s3gc.precompute_features",
]
PROMISED_IF_INHERITED = ("__init__", "reset_parameters")


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "pyagc"


def parameters(function):
    """Each named parameter as ``[name]``, or ``[name, default]`` with the default as JSON."""
    found = [
        [p.name] if p.default is p.empty else [p.name, p.default]
        for p in inspect.signature(function).parameters.values()
        if p.name != "self" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    return json.loads(json.dumps(found, default=lambda _: "<object>"))


def entry(thing):
    """The kind of `thing`, its home, and the parameters of each of its calls if it is ours."""
    home = f"{thing.__module__}.{thing.__name__}"
    if not is_ours(thing):
        return {"kind": "reexport", "home": home, "calls": {}}
    if not inspect.isclass(thing):
        return {"kind": "function", "home": home, "calls": {"": parameters(thing)}}
    calls = {}
    for name, member in inspect.getmembers(thing):
        public = not name.startswith("_") or name == "__call__"
        if name in PROMISED_IF_INHERITED or (
            public and inspect.isroutine(member) and is_ours(member)
        ):
            calls[name] = parameters(member)
        elif public and isinstance(member, property) and is_ours(member.fget):
            calls[name] = []
    return {"kind": "class", "home": home, "calls": calls}


def entries():
    """The entry of every class and function of `PACKAGES` and `IN_MODULES`."""
    modules = [import_module(f"pyagc.{package}") for package in PACKAGES]
    paths = [f"{module.__name__}.{name}" for module in modules for name in module.__all__]
    things = {path: resolve_name(":".join(path.rsplit(".", 1))) for path in paths + IN_MODULES}
    return {path: entry(thing) for path, thing in things.items() if callable(thing)}


if __name__ == "__main__":
    rows = [f"{json.dumps(path)}: {json.dumps(found)}" for path, found in entries().items()]
    print("{\n" + ",\n".join(rows) + "\n}")
