"""Augmentations of a graph's features and edges."""

from pyagc.transforms.gssl_transform import GSSLTransform
from pyagc.transforms.ppr_diffusion import PPRDiffusion
from pyagc.transforms.random_add_edge import RandomAddEdge
from pyagc.transforms.random_drop_edge import RandomDropEdge
from pyagc.transforms.random_mask_feat import RandomMaskFeat

__all__ = ["GSSLTransform", "PPRDiffusion", "RandomAddEdge", "RandomDropEdge", "RandomMaskFeat"]
