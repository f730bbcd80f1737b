"""A released import path, which a ``Data`` that was saved with ``torch.save`` names."""

from pyagc.features.blocks import CategoryBlock, NumberBlock, SentenceBlock, TagsBlock, TextBlock

__all__ = ["CategoryBlock", "NumberBlock", "SentenceBlock", "TagsBlock", "TextBlock"]
