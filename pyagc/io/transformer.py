from pyagc.features.transformer import FeatureTransformer

__all__ = ["FeatureTransformer"]
