"""A released import path, kept for the programs that use it."""

from pyagc.methods.auto.evidence import groups_are_real

__all__ = ["groups_are_real"]
