"""Names each cluster's aspect by weighing phrase scores with the Best-Worst Method: section 3.4.5
of the k-means and BWM aspect paper.

Reading: the paper gives no comparisons and says non-linear, but its weights arise only under the
linear model, from the comparisons in `PAPER`. Each criterion is scaled to [0, 1] before weighting.
Departures: only nouns and noun phrases that are typical of the cluster may name it, or PMI would
pick a rare fixed phrase; and a post has not only its cluster's aspect but any whose terms it uses.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from attrs import field, frozen, validators

from engine import (
    ASPECTS,
    CLUSTERS,
    PHRASE_SCORES,
    TEXT,
    EngineError,
    Exhibit,
    Extractor,
    Fitted,
    Inputs,
    Need,
    Note,
    Piece,
    Target,
    hookimpl,
    load_state,
    save_state,
)

from ..text.keywords import Keywords
from ..text.word_classes import singular
from ..themes.best_worst import Comparisons, Floats, Weights
from ..themes.cluster_terms import Term, cluster_terms

PAPER = {"pmi": (1, 8), "tfidf": (8, 1), "jaccard": (4, 3), "dice": (5, 3)}
CANDIDATES = 10
TYPICAL = 1 / 3
"""A name needs this part of the keyness of the cluster's most typical term."""
COVERED, MOST_TERMS = 1 / 3, 3
"""A name grows, up to this many terms, until they occur in this part of its cluster's posts."""
SAMPLE = 30_000
"""Terms are counted in this many posts at most."""


def _clusters(inputs: Inputs) -> list[int]:
    clusters = inputs.get(CLUSTERS)
    return [0] * len(inputs) if clusters is None else clusters.tolist()


class NamedClusters(Fitted):
    def __init__(
        self, names: dict[int, str], terms: dict[str, list[str]], pieces: Sequence[Piece] = ()
    ) -> None:
        self.names, self.terms, self.pieces = names, terms, pieces
        self.index = Keywords(terms)

    def apply(self, inputs: Inputs) -> list[list[Target]]:
        found = list(map(self.index.targets, inputs[TEXT]))
        for targets, cluster in zip(found, _clusters(inputs), strict=True):
            name = self.names.get(cluster)
            if name and all(target.aspect != name for target in targets):
                targets.append(Target(name))
        return found

    def save(self, folder: Path) -> None:
        save_state(folder, names=list(self.names.items()), terms=self.terms)

    def describe(self) -> Sequence[Piece]:
        return self.pieces


@frozen
class BestWorst(Extractor):
    """Names each cluster's aspect from the earlier phrase scores, and finds aspects in posts."""

    name = "bwm"
    gives = (ASPECTS,)

    best_over: dict[str, float] = field(factory=dict)
    """For each scoring step, how many times the best one outweighs it, from 1 to 9. By default the
    paper's `{pmi: 1, tfidf: 8, jaccard: 4, dice: 5}`, or equal weights for other steps."""
    over_worst: dict[str, float] = field(factory=dict)
    """For each scoring step, how many times it outweighs the worst one. The paper's is
    `{pmi: 8, tfidf: 1, jaccard: 3, dice: 3}`."""
    model: Literal["linear", "non-linear"] = "linear"
    """`linear` gives one set of weights; `non-linear` gives intervals, whose middles are used."""
    terms: int = field(default=25, validator=validators.ge(0))
    """How many of a cluster's most typical terms mark its aspect in a post, besides its name."""

    def __attrs_post_init__(self) -> None:
        if odd := self.best_over.keys() ^ self.over_worst.keys():
            raise ValueError(f"give {min(odd)} in both best_over and over_worst")
        if self.best_over:
            self._comparisons(list(self.best_over))

    def inputs(self) -> tuple[Need, ...]:
        scores = Need(PHRASE_SCORES, many=True, fit_only=True, steps=tuple(self.best_over))
        return Need(TEXT), Need(CLUSTERS, optional=True), scores

    def check(self) -> None:
        if self.best_over:
            comparisons = self._comparisons(list(self.best_over))
            ratio, limit = comparisons.consistency_ratio(), comparisons.threshold()
            if ratio > limit:
                raise EngineError(
                    f"bwm's comparisons contradict each other: their consistency ratio is "
                    f"{ratio:.4f}, above {limit}. For each step, best_over times over_worst should "
                    f"be near {comparisons.extreme:g}."
                )

    def _comparisons(self, steps: list[str]) -> Comparisons:
        if self.best_over:
            pairs = [(self.best_over[step], self.over_worst[step]) for step in steps]
        else:
            pairs = [PAPER[step] if set(steps) == set(PAPER) else (1, 1) for step in steps]
        return Comparisons(*zip(*pairs, strict=True))

    def fit(self, inputs: Inputs, seed: int) -> NamedClusters:
        criteria = dict(inputs.each(PHRASE_SCORES))
        comparisons = self._comparisons(list(criteria))
        weights = comparisons.linear() if self.model == "linear" else comparisons.non_linear()
        sample = inputs.take(np.random.default_rng(seed).permutation(len(inputs))[:SAMPLE])
        clusters = _clusters(sample)
        phrases = {p for scores in criteria.values() for own in scores.values() for p in own}
        typical = cluster_terms(phrases, sample[TEXT], clusters)

        names: dict[int, str] = {}
        terms, table, ranking = {}, [], []
        for cluster, own in typical.items():
            scores = [criterion.get(cluster, {}) for criterion in criteria.values()]
            scored = [t for t in own if any(form in s for s in scores for form in t.forms)]
            if not (candidates := _candidates(scored, names)):
                continue
            scaled = _scaled(candidates, scores)
            totals = scaled @ weights.middle / weights.middle.sum()
            best = [candidates[at] for at in np.argsort(-totals, kind="stable")]
            naming = _naming(best, size := clusters.count(cluster))
            name = names[cluster] = ", ".join(naming)
            terms[name] = list(dict.fromkeys([*naming, *(t.text for t in scored[: self.terms])]))
            share = size / len(clusters)
            table.append(
                {
                    "aspect": name,
                    "cluster": cluster,
                    "share": share,
                    "terms": ", ".join(terms[name]),
                }
            )
            ranking += [
                {"aspect": name, "candidate": candidates[at].text, "score": float(totals[at])}
                | {
                    f"{step} (scaled)": float(s)
                    for step, s in zip(criteria, scaled[at], strict=True)
                }
                for at in np.argsort(-totals, kind="stable")
            ]
        unnamed = len(set(clusters) - {-1} - set(names))
        pieces = [
            *_naming_pieces(table, ranking, unnamed),
            *self._weight_pieces(list(criteria), comparisons, weights),
        ]
        return NamedClusters(names, terms, pieces)

    def _weight_pieces(
        self, steps: list[str], comparisons: Comparisons, weights: Weights
    ) -> Iterator[Piece]:
        if not self.best_over and set(steps) != set(PAPER) and len(steps) > 1:
            yield Note(f"{', '.join(steps)} weigh the same; best_over and over_worst change that.")
        columns = weights.middle.tolist(), weights.low.tolist(), weights.high.tolist()
        rows = [
            {"criterion": step, "weight": middle, "low": low, "high": high}
            for step, middle, low, high in zip(steps, *columns, strict=True)
        ]
        chart = {
            "mark": {"type": "bar", "tooltip": True},
            "encoding": {
                "y": {"field": "criterion", "type": "nominal", "sort": "-x", "title": None},
                "x": {"field": "weight", "type": "quantitative", "title": "Weight"},
            },
        }
        caption = (
            f"By the {self.model} model, with xi {abs(weights.xi):.4f}. The consistency ratio is "
            f"{comparisons.consistency_ratio():.4f}; up to {comparisons.threshold()} is acceptable."
        )
        yield Exhibit("weights", "Weights of the phrase scores", rows, chart, caption)

    def load(self, folder: Path) -> NamedClusters:
        state = load_state(folder)
        return NamedClusters(dict(state["names"]), state["terms"])


def _words(*names: str) -> set[str]:
    return {singular(word) for name in names for word in name.lower().replace(",", "").split()}


def _naming(best: list[Term], posts: int) -> list[str]:
    """The best term, and the next ones if few posts use it: a broad theme is not all `easter`."""
    named, covered = list[str](), 0
    for term in best:
        if covered < COVERED * posts and _words(term.text).isdisjoint(_words(*named)):
            named.append(term.text)
            covered += term.posts
    return named[:MOST_TERMS]


def _candidates(terms: list[Term], names: Mapping[int, str]) -> list[Term]:
    """The most typical of the terms that share no word with a name already given."""
    taken = _words(*names.values())
    free = [term for term in terms if taken.isdisjoint(_words(term.text))]
    return [term for term in free[:CANDIDATES] if term.keyness >= TYPICAL * free[0].keyness]


def _scaled(terms: list[Term], criteria: list[Mapping[str, float]]) -> Floats:
    """Terms by criteria, from 0 for the worst term to 1 for the best. A missing score is 0."""
    scaled = np.zeros((len(terms), len(criteria)))
    for column, scores in zip(scaled.T, criteria, strict=True):
        values = np.array([scores.get(term.text, np.nan) for term in terms])
        if (known := np.isfinite(values)).any():
            low, spread = values[known].min(), np.ptp(values[known])
            column[known] = (values[known] - low) / spread if spread else 1
    return scaled


def _naming_pieces(
    table: Sequence[Mapping[str, object]], ranking: Sequence[Mapping[str, object]], unnamed: int
) -> Iterator[Piece]:
    if unnamed:
        yield Note(
            f"No aspect was named for {unnamed} of {unnamed + len(table)} clusters: no noun is "
            "both frequent in them and typical of them. More posts or fewer clusters would help."
        )
    if table:
        caption = "A post has its cluster's aspect, and any other whose terms it uses."
        yield Exhibit("aspects", "Aspects and their terms", table, caption=caption)
        yield Exhibit("candidates", "Candidates for each aspect's name", ranking)


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [BestWorst]
