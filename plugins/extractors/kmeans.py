"""Clusters of posts by k-means, with k at the elbow and the silhouette as a check: section 3.3 of
the k-means and BWM aspect paper.

The paper reads the elbow off a plot. Reading: it is the k that lies farthest below the straight
line between the ends of the curve. Departure: vectors are scaled to length 1, and dense ones are
centred first, so that posts cluster by subject and not by length.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import (
    CLUSTERS,
    VECTORS,
    EngineError,
    Exhibit,
    Extractor,
    Fitted,
    Inputs,
    Note,
    Piece,
    hookimpl,
    load_state,
    progress,
    save_state,
)

CURVE_POSTS = 5000
SILHOUETTE_POSTS = 2000
POSTS_PER_CLUSTER = 5
SEPARATED = 0.5
"""The silhouette from which the paper takes clusters as validated."""


def _has_content(vectors: Any) -> NDArray[np.bool_]:
    return np.asarray(abs(vectors).sum(1)).ravel() > 0


def _directions(vectors: Any, mean: NDArray[np.float32]) -> Any:
    from sklearn.preprocessing import normalize

    scaled = normalize(vectors)
    return normalize(scaled - mean) if isinstance(scaled, np.ndarray) else scaled


def _k_means(points: Any, k: int, starts: int, seed: int) -> Any:
    from sklearn import cluster, exceptions

    with warnings.catch_warnings():
        # Equal vectors can leave fewer than k clusters; the table of sizes shows that.
        warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
        return cluster.KMeans(k, n_init=starts, random_state=seed).fit(points)


def _curve(points: Any, sizes: list[int], seed: int) -> list[dict[str, Any]]:
    """The spread within clusters and the silhouette, for each k, on a sample of the posts."""
    from sklearn.metrics import pairwise_distances, silhouette_score

    sample = points[np.random.default_rng(seed).permutation(points.shape[0])[:CURVE_POSTS]]
    distances = pairwise_distances(sample[:SILHOUETTE_POSTS])
    curve = []
    with progress("Trying numbers of clusters", len(sizes)) as advance:
        for k in sizes:
            model = _k_means(sample, k, 2, seed)
            labels = model.labels_[:SILHOUETTE_POSTS]
            silhouette = None
            if 1 < len(set(labels)) < len(labels):
                silhouette = float(silhouette_score(distances, labels, metric="precomputed"))
            curve.append({"k": k, "wcss": float(model.inertia_), "silhouette": silhouette})
            advance(1)
    return curve


def elbow(wcss: list[float]) -> int:
    """The k, counted from 1, at which a curve of sums of squares bends most."""
    if len(wcss) < 3:
        return len(wcss)
    return int(np.argmax(np.linspace(wcss[0], wcss[-1], len(wcss)) - wcss)) + 1


@frozen(eq=False)
class Centres(Fitted):
    mean: NDArray[np.float32]
    centres: NDArray[np.float32]
    curve: list[dict[str, Any]] = field(factory=list)

    def apply(self, inputs: Inputs) -> NDArray[np.int64]:
        if not len(inputs):
            return np.zeros(0, np.int64)
        vectors = inputs[VECTORS]
        # In double precision, so that rounding, which varies with the batch, decides no tie.
        centres = self.centres.astype(np.float64)
        closeness = _directions(vectors, self.mean) @ centres.T - (centres**2).sum(1) / 2
        return np.where(_has_content(vectors), closeness.argmax(1), -1).astype(np.int64)

    def save(self, folder: Path) -> None:
        save_state(folder, mean=self.mean, centres=self.centres)

    def describe(self) -> Iterator[Piece]:
        k = len(self.centres)
        rows = [{**row, "chosen": row["k"] == k} for row in self.curve]
        silhouette = next(row["silhouette"] for row in rows if row["chosen"])
        if silhouette is not None and silhouette < SEPARATED:
            yield Note(
                f"The {k} clusters have a silhouette of {silhouette:.2f}, where {SEPARATED} would "
                "show separate groups. Read them as broad themes that overlap."
            )
        if len(rows) > 1:
            yield _plot("elbow", "Spread within clusters", rows, "wcss", "Sum of squares")
            yield _plot(
                "silhouette", "Separation of clusters", rows[1:], "silhouette", "Silhouette"
            )


def _plot(name: str, title: str, rows: list[dict[str, Any]], column: str, axis: str) -> Exhibit:
    chart = {
        "encoding": {
            "x": {"field": "k", "type": "ordinal", "title": "Clusters", "axis": {"labelAngle": 0}},
            "y": {"field": column, "type": "quantitative", "title": axis, "scale": {"zero": False}},
        },
        "layer": [
            {"mark": {"type": "line", "point": True, "tooltip": True}},
            {
                "transform": [{"filter": {"field": "chosen", "equal": True}}],
                "mark": {"type": "point", "size": 250},
            },
        ],
    }
    table = [{key: row[key] for key in ("k", column, "chosen")} for row in rows]
    return Exhibit(name, title, table, chart, "The ring marks the number of clusters in use.")


@frozen
class KMeans(Extractor):
    """Groups posts with similar vectors, choosing the number of groups by the elbow."""

    name = "kmeans"
    needs = (VECTORS,)
    gives = (CLUSTERS,)

    clusters: int | None = field(default=None, validator=validators.optional(validators.ge(1)))
    """The number of clusters. By default the one at the elbow."""
    max_clusters: int = field(default=20, validator=validators.ge(3))
    """The largest number to try when looking for the elbow."""

    def fit(self, inputs: Inputs, seed: int) -> Centres:
        from sklearn.preprocessing import normalize

        vectors = inputs[VECTORS][_has_content(inputs[VECTORS])]
        posts = vectors.shape[0]
        if not posts:
            raise EngineError(
                "kmeans has nothing to cluster: no training post has a word with a vector. "
                "Give it more posts, or vectors that cover their language."
            )
        if self.clusters and self.clusters > posts:
            raise EngineError(
                f"kmeans cannot make {self.clusters} clusters of {posts} training posts. "
                "Lower `clusters`, or leave it out."
            )
        mean = np.asarray(normalize(vectors).mean(0), np.float32).ravel()
        points = _directions(vectors, mean)
        most = min(self.max_clusters, max(posts // POSTS_PER_CLUSTER, 1))
        curve = _curve(points, [self.clusters] if self.clusters else [*range(1, most + 1)], seed)
        k = self.clusters or elbow([row["wcss"] for row in curve])
        return Centres(mean, _k_means(points, k, 5, seed).cluster_centers_.astype("f4"), curve)

    def load(self, folder: Path) -> Centres:
        return Centres(**load_state(folder))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [KMeans]
