"""A released import path, kept for the programs that use it."""

from pyagc.features.compressor import Compressor

__all__ = ["Compressor"]
