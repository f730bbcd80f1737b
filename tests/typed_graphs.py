"""A small shop as typed tables, and small sequences of dated edges."""

import numpy as np
import pandas as pd


def _draw(rng, wanted, groups, sure):
    inside = [rng.choice(np.flatnonzero(groups == group)) for group in wanted]
    return np.where(
        rng.random(len(wanted)) < sure, inside, rng.integers(len(groups), size=len(wanted))
    )


def shop(n=150, seed=0):
    """Customers of three tastes. What they buy and its brand tell the taste; their day does not."""
    rng, taste, kind = np.random.default_rng(seed), np.arange(n) % 3, np.arange(60) % 3
    buyers, everyone = np.repeat(np.arange(n), 5), np.arange(n)

    def named(prefix, numbers):
        return [f"{prefix}{number}" for number in numbers]

    nodes = {
        "customer": pd.DataFrame(
            {
                "id": named("c", everyone),
                "age": (30 + 12 * taste + rng.normal(0, 9, n)).round(),
                "taste": np.array(["tea", "jam", "rye"])[taste],
            }
        ),
        "product": pd.DataFrame({"id": named("p", range(60)), "price": rng.integers(5, 50, 60)}),
        "brand": pd.DataFrame({"id": ["Ash", "Birch", "Cedar"]}),
        "day": pd.DataFrame({"id": named("d", range(4))}),
    }
    ends = {
        "customer_product": (named("c", buyers), named("p", _draw(rng, taste[buyers], kind, 0.9))),
        "product_brand": (nodes["product"]["id"], nodes["brand"]["id"][kind].tolist()),
        "customer_day": (named("c", everyone), named("d", rng.integers(4, size=n))),
    }
    links = {name: pd.DataFrame({"source": a, "target": b}) for name, (a, b) in ends.items()}
    return nodes, links, taste


def write_shop(folder, **options):
    nodes, links, taste = shop(**options)
    folder.mkdir()
    for name, table in (nodes | links).items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return taste


def sequence(groups_by_window, degree=14, seed=0):
    """Edges that follow each window's groups, of which -1 is absent."""
    rng, parts = np.random.default_rng(seed), []
    for time, groups in enumerate(groups_by_window):
        present = np.flatnonzero(groups >= 0)
        source = np.repeat(np.arange(len(present)), degree // 2)
        target = _draw(rng, groups[present][source], groups[present], 0.92)
        parts.append(
            pd.DataFrame({"source": present[source], "target": present[target], "time": time})
        )
    return pd.concat(parts, ignore_index=True)
