import numba
from numba.core import caching

from pyagc.utils.jit import compiled


def test_without_a_folder_to_write_to_a_function_compiles_uncached(monkeypatch):
    def read_only(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)

    @compiled()
    def double(number):
        return 2 * number

    assert double(21) == 42
    assert double.signatures == [(numba.int64,)]
    assert double.stats.cache_path is None
