"""The release, which every layer may write into what it stores."""

__version__ = "0.1.0"
