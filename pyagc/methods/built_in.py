"""The library's methods. Importing them brings PyG, which ``auto`` and ``leiden`` do without."""

from pyagc.methods import (
    autoencoders,
    contrastive,
    end_to_end,
    leiden,
    polynormer,
    presmoothed,
    sdcn,
    smoothed,
    walkers,
)
from pyagc.methods.auto import entry as auto_entry
from pyagc.methods.typed import polynormer as typed_polynormer

_FAMILIES = (
    auto_entry,
    autoencoders,
    contrastive,
    end_to_end,
    leiden,
    polynormer,
    presmoothed,
    sdcn,
    smoothed,
    typed_polynormer,
    walkers,
)
METHODS = [method for family in _FAMILIES for method in family.METHODS]
BUILT_IN = frozenset(method.name for method in METHODS)
