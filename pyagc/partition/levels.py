"""From an embedding to its best clusters, and to the coarser and finer levels around them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import linkage

from pyagc.ops.row_math import group_means, read_rows
from pyagc.partition.boundaries import Boundaries, settle
from pyagc.partition.candidates import Candidate, Candidates, Panel, score
from pyagc.partition.kmeans.cut import cut_by_kmeans
from pyagc.partition.kmeans.restarts import recurrence
from pyagc.partition.nested import Level, Partition
from pyagc.partition.quality import separation
from pyagc.partition.voting import Vote, voted_count
from pyagc.utils.process_state import one_blas_thread
from pyagc.utils.runtime import Runtime

MOST_LEVELS = 4
_MOST_VOTED = 200  # A larger given number of clusters is cut by k-means, as one level.
# The next level is voted by candidates with about _STEP times more, or fewer, clusters; and at
# least _LEAST_STEP times. With closer steps, equal and unrelated groups get a level above them.
_STEP, _LEAST_STEP = 2.2, 1.5
_DISTINCT = 1.25  # It is offered if it ends with at least this many times more, or fewer.
# A coarser level is plain if merging further costs _LEAP times more. It is at most _MOST_STEP away.
_LEAP, _MOST_STEP = 1.2, 5
_LEAST_MEAN_SIZE = 5  # Nodes in a cluster of a finer level.
# A level is worth offering if it has a fair share of the best quality, or if both halves of the
# candidates find each of its clusters with this Jaccard overlap.
_FAIR_SHARE, _REPEATED = 0.4, 0.85
_CLOSE = 0.9  # The share of the best level's score from which the choice counts as close.
_STEADIER = 1.05  # The vote of all varies least between seeds, so another must beat it by this.
_MANY, _PLAIN = 10, separation(0.85)  # Clusters, and the quality from which none is in doubt.
_REFITS = 2

Decision = Callable[[Sequence[Candidate]], np.ndarray]


@one_blas_thread()  # Its threads and torch's would spin against each other between small steps.
def find_levels(
    embedding: np.ndarray,
    n_clusters: int | None,
    runtime: Runtime,
    panel: Panel | None = None,
    plain: bool = False,
) -> Partition:
    """Cluster `embedding` at up to four nested levels.

    Args:
        embedding: ``[n, d]``, possibly a memory map.
        n_clusters: How many clusters the best level has, or None to choose. Fewer come back only
            if too few rows differ.
        runtime: The seed, the effort and the device.
        panel: The nodes that decide; by default a sample of all.
        plain: Whether a given number of clusters is cut by k-means, as papers do it.
    """
    panel = panel or Panel.drawn(np.arange(len(embedding)), runtime.seed)
    votable = n_clusters is None or 1 < n_clusters <= _MOST_VOTED
    only_kmeans = plain and n_clusters is not None and not runtime.levels
    if votable and not only_kmeans and len(panel.rows) > 1:
        search = _Search(embedding, panel, runtime)
        if search.candidates.found:
            return search.run(n_clusters, plain)
    return Partition((_by_kmeans(embedding, n_clusters or 1, runtime),))


def _by_kmeans(embedding: np.ndarray, n_clusters: int, runtime: Runtime) -> Level:
    cut = cut_by_kmeans(embedding, n_clusters, runtime)
    return Level(cut.labels, cut.confidence, cut.stability, Boundaries.around(cut.centers))


class _Search:
    """The votes on one embedding."""

    def __init__(self, embedding: np.ndarray, panel: Panel, runtime: Runtime) -> None:
        self.embedding, self.panel, self.runtime = embedding, panel, runtime
        self.candidates = Candidates(embedding, panel, runtime)
        self.judge = self.candidates.judges[0]

    def run(self, n_clusters: int | None, plain: bool) -> Partition:
        """The best level, then in turn a finer and a coarser one while any is worth offering."""
        if n_clusters is None:
            self.candidates.search_counts()
        else:
            self.candidates.try_counts([n_clusters, round(_STEP * n_clusters)])
        if n_clusters is not None and (plain or n_clusters > self.candidates.most):
            best = _by_kmeans(self.embedding, n_clusters, self.runtime)
        else:
            best = self._best(n_clusters)
        levels, can_divide, can_merge = [best], True, True
        while len(levels) < MOST_LEVELS and (can_divide or can_merge):
            if finer := self._finer(levels[-1]) if can_divide else None:
                levels.append(finer)
            can_merge = can_merge and len(levels) < MOST_LEVELS
            if coarser := self._coarser(levels[0]) if can_merge else None:
                levels.insert(0, coarser)
            can_divide, can_merge = finer is not None, coarser is not None
        number = levels.index(best)
        found = Partition(tuple(levels), level=number, best=number)
        return found if n_clusters else self._with_scores(found)

    def _best(self, count: int | None) -> Level:
        """`count` clusters, or as many as the candidates vote for."""

        def decide(voters: Sequence[Candidate]) -> np.ndarray:
            return self._outcome(voters, count) if count else self._chosen(voters)

        voters = self.candidates.found
        level = self._level(self._refitted(decide(voters)), decide, voters)
        if count is None or level.n_clusters == count:
            return level
        centers = cut_by_kmeans(self.embedding, count, self.runtime).centers
        return self._level(Boundaries.around(centers), decide, voters)

    def _chosen(self, voters: Sequence[Candidate]) -> np.ndarray:
        """The open vote; but many clear groups have an exact count, which it would blur."""
        count, judge = voted_count(voters), self.candidates.judges[voters[0].half]
        if count <= _MANY or max(each.quality for each in voters) < _PLAIN:
            return Vote(voters, count, exact=False).decide(_finest(voters))
        labels = self._outcome(voters, count)
        while count > 2:  # To find so many, k-means often needs a cluster to spare.
            fewer = Vote(voters, count - 1).merge(labels)[labels]
            if judge(fewer) <= judge(labels):
                break
            labels, count = fewer, count - 1
        return labels

    def _outcome(self, voters: Sequence[Candidate], count: int) -> np.ndarray:
        """The best of three: the vote of all, that of Leiden's alone, and the best candidate.

        Leiden's alone keep a large group whole where k-means' majority would halve it.
        """
        finest = _finest(voters)
        electorates = filter(None, [voters, [each for each in voters if each.by_leiden]])
        outcomes = [Vote(each, count).decide(finest) for each in electorates]
        if exact := [each for each in voters if each.count == count]:
            outcomes.append(max(exact, key=lambda each: each.quality).labels)
        qualities = list(map(self.candidates.judges[voters[0].half], outcomes))
        qualities[0] *= _STEADIER
        return outcomes[np.argmax(qualities)]

    def _finer(self, level: Level) -> Level | None:
        """The clusters of `level`, divided as the finer candidates vote."""
        parents, voters, own = (
            level.labels[self.panel.rows],
            self.candidates.found,
            level.n_clusters,
        )
        offered = self._offered(_LEAST_STEP * own, len(self.embedding) / _LEAST_MEAN_SIZE)
        if not offered:
            return None

        def decide(voters: Sequence[Candidate]) -> np.ndarray:
            count = _count_among(voters, offered, _STEP * own)
            return Vote(voters, count).decide(_finest(voters)) if count else parents

        parts, whole = _nested(decide(voters), parents)
        boundaries = Boundaries.fit(self.judge.x[whole], parts[whole], parents[whole])
        finer = self._level(_with_undivided(boundaries, own), decide, voters, level)
        return finer if finer.n_clusters >= _DISTINCT * own else None

    def _coarser(self, level: Level) -> Level | None:
        """The clusters of `level`, merged as the coarser candidates vote."""
        pieces, voters, own = level.labels[self.panel.rows], self.candidates.found, level.n_clusters
        most = own / _LEAST_STEP
        if most < 2 or len(np.unique(pieces)) < own:
            return None
        plain = _count_at_gap(group_means(self.judge.x, pieces, own), most)
        offered = self._offered(2, most)
        if not (plain or offered):
            return None

        def owners(voters: Sequence[Candidate]) -> np.ndarray:
            count = plain or _count_among(voters, offered, own / _STEP)
            return Vote(voters, count).merge(pieces) if count else np.arange(own)

        assert level.boundaries is not None
        merged = level.boundaries.renumbered(owners(voters))
        return self._level(merged, lambda voters: owners(voters)[pieces], voters)

    def _offered(self, fewest: float, most: float) -> list[Candidate]:
        """The candidates within these counts, if they make a level that is worth offering."""
        found = self.candidates.found
        within = [each for each in found if fewest <= each.count <= most]
        needed = _FAIR_SHARE * max(each.quality for each in found)
        if any(each.quality >= needed for each in within):
            return within
        return [each for each in within if _repeated(each, within)]

    def _refitted(self, labels: np.ndarray) -> Boundaries:
        """The boundaries of the panel's `labels`, after steps of EM on more nodes."""
        boundaries = Boundaries.fit(self.judge.x, labels)
        x = read_rows(self.embedding, self.panel.wider)
        for _ in range(_REFITS):
            refitted = Boundaries.fit(x, boundaries.assign(x)[0])
            if len(refitted.centers) < len(boundaries.centers):
                break
            boundaries = refitted
        return boundaries

    def _level(
        self,
        boundaries: Boundaries,
        decide: Decision,
        voters: Sequence[Candidate],
        parent: Level | None = None,
    ) -> Level:
        """Assign all nodes. A cluster is as stable as the worse half of the vote finds it."""
        parents = None if parent is None else parent.labels
        boundaries, labels, confidence = settle(boundaries, self.embedding, parents)
        if parent is not None:
            confidence = np.minimum(confidence, parent.confidence)
        count, overlaps = int(labels.max()) + 1, []
        for half in (0, 1):
            own = [each for each in voters if each.half == half]
            repeat = decide(own) if own else np.zeros(len(self.panel.rows), np.int64)
            overlaps.append(recurrence(labels[self.panel.rows], repeat[None], count))
        return Level(labels, confidence, np.min(overlaps, axis=0), boundaries)

    def _with_scores(self, found: Partition) -> Partition:
        """`found` with the best score of each count, and the level that nearly won, if any."""
        scores = [
            score(self.judge(level.labels[self.panel.rows]), level.n_clusters)
            for level in found.levels
        ]
        pairs = [(each.count, each.score) for each in self.candidates.found]
        pairs += [
            (level.n_clusters, each) for level, each in zip(found.levels, scores, strict=True)
        ]
        others = [number for number in range(len(scores)) if number != found.best]
        rival = max(others, key=scores.__getitem__, default=None)
        close = rival is not None and scores[rival] >= _CLOSE * scores[found.best]
        return replace(found, k_scores=dict(sorted(pairs)), rival=rival if close else None)


def _finest(candidates: Sequence[Candidate]) -> np.ndarray:
    return max(candidates, key=lambda each: each.count).labels


def _count_among(
    voters: Sequence[Candidate], offered: list[Candidate], around: float
) -> int | None:
    """The count for which those `voters` vote that are among the `offered`, if any is."""
    both = [each for each in voters if each in offered]
    return voted_count(both, around) if both else None


def _count_at_gap(centers: np.ndarray, most: float) -> int | None:
    """The number of groups that `centers` plainly form, if they do: the next merge costs a leap."""
    costs = linkage(centers, "average")[::-1, 2]  # Of leaving 1 group, 2 groups, and so on.
    counts = np.arange(max(int(len(centers) / _MOST_STEP), 2), int(most) + 1)
    leaps = costs[counts - 2] / costs[counts - 1].clip(min=1e-30)
    return int(counts[leaps.argmax()]) if leaps.max() >= _LEAP else None


def _repeated(candidate: Candidate, among: Sequence[Candidate]) -> bool:
    """Whether a candidate of the other half has the same clusters."""
    return any(
        recurrence(candidate.labels, other.labels[None], candidate.count).min() >= _REPEATED
        for other in among
        if other.half != candidate.half and other.count == candidate.count
    )


def _nested(labels: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A label for each pair of cluster and parent, and the rows whose pair is no mere sliver.

    A pair counts if it is the largest of its cluster or of its parent.
    """
    width = int(parents.max()) + 1
    pairs = labels * width + parents
    sizes = np.bincount(pairs, minlength=(int(labels.max()) + 1) * width).reshape(-1, width)
    largest = (sizes == sizes.max(0)) | (sizes == sizes.max(1, keepdims=True))
    return pairs, largest[labels, parents]


def _with_undivided(boundaries: Boundaries, n_parents: int) -> Boundaries:
    """With one more cluster for each parent that the panel missed, so that every row has one."""
    assert boundaries.parents is not None
    assert boundaries.penalties is not None
    missed = np.setdiff1d(np.arange(n_parents), boundaries.parents)
    return replace(
        boundaries,
        centers=np.pad(boundaries.centers, [(0, len(missed)), (0, 0)], "edge"),
        clusters=np.arange(len(boundaries.centers) + len(missed)),
        penalties=np.pad(boundaries.penalties, (0, len(missed))),
        parents=np.concatenate([boundaries.parents, missed]),
    )
