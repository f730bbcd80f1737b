"""Datasets × methods × seeds, in watched worker processes, into tables."""

from pyagc.bench.plan import Plan
from pyagc.bench.read_back import Results
from pyagc.bench.sweep import run_sweep

__all__ = ["Plan", "Results", "run_sweep"]
