"""The default recipe."""

from pyagc.utils.exports import lazy_names

__all__: list[str] = []

# An estimator that the first release pickled names it here.
__getattr__, __dir__ = lazy_names(__name__, {"AutoProcedure": "methods.auto.entry"})
