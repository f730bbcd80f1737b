"""The weighing of features against edges, in two questions: whether to smooth, and what to add."""

from dataclasses import dataclass

import numpy as np

from pyagc.methods.auto.chance import REAL_COMMUNITIES
from pyagc.methods.auto.evidence import Evidence

_HOPS = 6
_ALIKE = 0.3  # From this likeness, neighbours are worth averaging over whatever else holds.
# Rich features are given up to the edges only for communities this many times the least real:
_OVER_FAINT_LIKENESS = 2  # pages of one site share some words, whatever their kind;
_OVER_OWN_GROUPS = 4  # and a description with groups of its own is a reading in itself.
_LEARNED = 0.7
_MOST_POOLING, _FAINT_POOLING = 2.0, 0.5
_LEAST_STRUCTURE = 0.25  # Beside a few columns, the communities always help to place a border.
# Each pair is where a share starts to grow from 0, and where it has reached 1.
_TRUSTED = REAL_COMMUNITIES / 2, 2 * REAL_COMMUNITIES  # Modularity above chance.
_UNEXPLAINED = 0.95, 0.6  # The share of the modularity that the columns reach.
_LEADING = 1.1, 1.9  # The communities' lead over the raw features.
_FAINT = _ALIKE, 0.2  # Likeness.
_HOLDING = 0.5, 1.0  # Modularity.
_STEPS = 20  # Shares are rounded to twentieths, to be read and typed again as settings.


@dataclass
class Plan:
    """How the embedding is put together.

    Attributes:
        hops: How far the features are smoothed.
        pooling: The weight of their community means, beside 1 for the smoothed features.
        learned: The weight of the learned view, likewise.
        structure: The share of the embedding that comes from the edges alone.
    """

    hops: int = 0
    pooling: float = 0.0
    learned: float = 0.0
    structure: float = 0.0


def choose_hops(evidence: Evidence) -> int:
    """How far to smooth: not at all, unless linked nodes are alike or form communities."""
    if evidence.neighbour_likeness >= _ALIKE:
        return _HOPS
    needed = REAL_COMMUNITIES
    if not evidence.few_columns and evidence.neighbour_likeness > 0:
        needed *= _OVER_FAINT_LIKENESS
    elif not evidence.few_columns and evidence.feature_groups:
        needed *= _OVER_OWN_GROUPS
    return _HOPS if evidence.excess > needed else 0


def choose_plan(evidence: Evidence, hops: int) -> Plan:
    """The weights of the views. Unless `hops` is 0, the evidence must have been compared."""
    if evidence.community_lead is None:
        return Plan(hops)
    if evidence.neighbour_likeness <= 0:
        return Plan(hops, structure=1.0)
    trust, lead = _ramp(evidence.excess, *_TRUSTED), _ramp(evidence.community_lead, *_LEADING)
    crisp = evidence.crisp_features
    hops = 1 if crisp else hops  # Crisp features have little noise to average out.
    if evidence.explained_modularity is not None:
        unexplained = 0 if crisp else _ramp(evidence.explained_modularity, *_UNEXPLAINED)
        return Plan(hops, structure=trust * max(_LEAST_STRUCTURE, unexplained, lead))
    faint = trust * _ramp(evidence.neighbour_likeness, *_FAINT)
    pooling = round(max(_MOST_POOLING * trust * lead, _FAINT_POOLING * faint), 2)
    # Faint features also yield to the communities, as far as those hold all the edges.
    structure = round(faint * _ramp(evidence.modularity, *_HOLDING), 2)
    return Plan(hops, pooling, 0.0 if crisp or pooling >= 1 else _LEARNED, structure)


def _ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, 1 from `end`, and a straight line between them."""
    return round(_STEPS * float(np.clip((value - start) / (end - start), 0, 1))) / _STEPS
