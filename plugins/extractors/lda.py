"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003), with which KEAHT finds its aspects.

tomotopy learns the topics by Gibbs sampling. Posts are then assigned by a few rounds of
expectation-maximisation with the topics held fixed, so that a post gets the same topic whenever it
is asked about and whatever it is batched with. Departures from KEAHT: the number of topics is
chosen by NPMI, and words that are in most posts, such as the search term, are left out.
"""

import warnings
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import (
    ASPECTS,
    TOKENS,
    TOPICS,
    Exhibit,
    Extractor,
    Fitted,
    Inputs,
    Note,
    Piece,
    Target,
    Tokens,
    Topics,
    hookimpl,
    load_state,
    progress,
    save_state,
)

from ..text.stop_words import is_topic_word
from ..themes.topic_graph import topic_graph
from ..themes.topic_words import coherence, distinct_forms, leading_words, name_topics, singulars
from .ngrams import number_words

ALPHA = 0.1
ETA = 0.01
ROUNDS = 10
TOP_WORDS = 10
FEW_POSTS = 50
"""With fewer posts than this, no word is too common to keep."""
POSTS_PER_TOPIC = 5
TRIAL_POSTS = 10_000
"""From twice this many posts, the numbers of topics are compared on a sample of this size."""


def count_words(tokens: Tokens, words: dict[str, int]) -> Any:
    """Posts by words. The written form decides what counts: `face` does, but not from an emoji."""
    from scipy import sparse

    rows, found = number_words(tokens.words, words)
    written = map(cache(is_topic_word), chain.from_iterable(tokens.written))
    known = (found >= 0) & np.fromiter(written, bool, len(found))
    entries = np.ones(known.sum()), (rows[known], found[known])
    return sparse.csr_matrix(entries, shape=(len(tokens.words), max(words.values()) + 1))


def assign(counts: Any, probabilities: NDArray[np.float32]) -> NDArray[np.int64]:
    """Each post's main topic, or -1, from posts by words of counts and words by topics."""
    from scipy import sparse

    posts = counts.shape[0]
    lengths = np.diff(counts.indptr)
    gather = sparse.csr_matrix(
        (counts.data.astype(np.float32), np.arange(counts.nnz), counts.indptr), (posts, counts.nnz)
    )
    likelihood = probabilities[counts.indices]
    mixture = np.zeros((posts, probabilities.shape[1]), np.float32)
    for _ in range(ROUNDS):
        belief = likelihood * np.repeat(mixture + ALPHA, lengths, axis=0)
        mixture = gather @ (belief / belief.sum(1, keepdims=True))
    return np.where(lengths > 0, mixture.argmax(1), -1)


@frozen(eq=False)
class TopicModel(Fitted):
    words: dict[str, int]
    """Each token's row in `probabilities`; a plural shares its singular's."""
    probabilities: NDArray[np.float32]
    """Words by topics."""
    names: list[str]
    neighbours: list[tuple[str, ...]]
    pieces: tuple[Piece, ...] = ()

    def apply(self, inputs: Inputs) -> tuple[Topics, list[list[Target]]]:
        found = [-1] * len(inputs)
        if self.names:
            counts = count_words(inputs[TOKENS], self.words)
            found = assign(counts, self.probabilities).tolist()
        names, neighbours = [*self.names, None], [*self.neighbours, ()]
        topics = Topics([names[topic] for topic in found], [neighbours[topic] for topic in found])
        return topics, [[Target(name)] if name else [] for name in topics.name]

    def save(self, folder: Path) -> None:
        labels = {"names": self.names, "neighbours": self.neighbours}
        save_state(folder, words=self.words, probabilities=self.probabilities, **labels)

    def describe(self) -> tuple[Piece, ...]:
        return self.pieces


@frozen
class Lda(Extractor):
    """Topics by latent Dirichlet allocation; a post's main topic is its aspect."""

    name = "lda"
    needs = (TOKENS,)
    gives = (TOPICS, ASPECTS)

    topics: int | None = field(
        default=None, validator=validators.optional([validators.ge(1), validators.le(500)])
    )
    """The number of topics. By default the most coherent of `candidates`."""
    candidates: tuple[int, ...] = (6, 8, 10, 14)
    """The numbers of topics to try when `topics` is not given."""
    iterations: int = field(default=200, validator=validators.ge(1))
    """Sweeps of the sampler over the posts."""
    min_posts: int = field(default=3, validator=validators.ge(1))
    """Leave out words that are in fewer posts, unless that leaves too few."""
    max_share: float = field(default=0.4, validator=[validators.gt(0), validators.le(1)])
    """Leave out words that are in a larger part of the posts."""
    neighbours: int = field(default=6, validator=validators.ge(1))
    """Words joined to each topic in the topic-word graph."""
    sample: int = field(default=50_000, validator=validators.ge(1))
    """The most posts to learn topics from; every post is still given one."""

    def __attrs_post_init__(self) -> None:
        if not self.candidates or not all(1 <= count <= 500 for count in self.candidates):
            raise ValueError("candidates must list numbers of topics from 1 to 500")

    def fit(self, inputs: Inputs, seed: int) -> TopicModel:
        notes = []
        if len(inputs) > self.sample:
            notes.append(f"Topics were learnt from {self.sample:,} of {len(inputs):,} posts.")
            rows = np.random.default_rng(seed).choice(len(inputs), self.sample, replace=False)
            inputs = inputs.take(np.sort(rows))
        words, forms = self.vocabulary(inputs[TOKENS])
        if not words:
            note = Note("No topics were found: the posts hold only stop words, numbers and signs.")
            return TopicModel({}, np.zeros((0, 0), np.float32), [], [], (note,))
        counts = count_words(inputs[TOKENS], words)
        counts = counts[np.diff(counts.indptr) > 0]
        wanted = (self.topics,) if self.topics else self.candidates
        most = max(1, min(counts.shape[0] // POSTS_PER_TOPIC, len(forms) // 2))
        if min(wanted) > most:
            notes.append(
                f"There are too few posts or words for {min(wanted)} topics; lda used {most}."
            )
        sizes = sorted({min(size, most) for size in wanted})
        trial = counts
        if len(sizes) > 1 and counts.shape[0] > 2 * TRIAL_POSTS:
            trial = counts[np.random.default_rng(seed).permutation(counts.shape[0])[:TRIAL_POSTS]]
        with progress("lda", self.iterations * (len(sizes) + (trial is not counts))) as advance:
            tried = [self._sample(trial, size, seed, advance) for size in sizes]
            presence = counts.sign().tocsc()
            scores = [float(coherence(_tops(found), presence).mean()) for found in tried]
            best = int(np.argmax(scores))
            drawn = (
                tried[best] if trial is counts else self._sample(counts, sizes[best], seed, advance)
            )
        pieces: list[Piece] = [*map(Note, notes)]
        if len(sizes) > 1:
            pieces.append(_coherence_curve(sizes, scores))
        return self._model(drawn, words, forms, counts, pieces)

    def vocabulary(self, tokens: Tokens) -> tuple[dict[str, int], list[str]]:
        """The number of each token that topics are made of, and each number's written form."""
        pairs = Counter(zip(chain(*tokens.words), chain(*tokens.written), strict=True))
        usable = [pair for pair, _ in pairs.most_common() if is_topic_word(pair[1])]
        roots = singulars({word for word, _ in usable})
        written: dict[str, str] = {}
        for word, form in usable:
            written.setdefault(roots[word], form)
        if not written:
            return {}, []
        kept = sorted(written)
        numbers = {root: number for number, root in enumerate(kept)}
        counts = count_words(tokens, {word: numbers[root] for word, root in roots.items()})
        posts = dict(zip(kept, counts.getnnz(0).tolist(), strict=True))
        if len(tokens.words) >= FEW_POSTS:
            most = self.max_share * len(tokens.words)
            kept = [root for root in kept if posts[root] <= most] or kept
        if len(common := [root for root in kept if posts[root] >= self.min_posts]) >= TOP_WORDS:
            kept = common
        numbers = {root: number for number, root in enumerate(kept)}
        words = {word: numbers[root] for word, root in sorted(roots.items()) if root in numbers}
        return words, [written[root] for root in kept]

    def _sample(
        self, counts: Any, size: int, seed: int, advance: Callable[[int], None]
    ) -> NDArray[np.float64]:
        """How often each word was drawn from each topic, as topics by words."""
        with warnings.catch_warnings():
            # Its extension module warns about its own type names when it is imported.
            warnings.simplefilter("ignore", DeprecationWarning)
            import tomotopy

        model = tomotopy.LDAModel(k=size, alpha=ALPHA, eta=ETA, seed=seed % 2**31)
        model.optim_interval = 0
        tokens = np.repeat(counts.indices, counts.data.astype(int)).astype(str).tolist()
        ends = np.cumsum(counts.sum(1).A1).astype(int).tolist()
        for start, end in pairwise([0, *ends]):
            model.add_doc(tokens[start:end])
        for done in range(0, self.iterations, 20):
            sweeps = min(20, self.iterations - done)
            # With more workers the result would depend on the machine.
            model.train(sweeps, workers=1)
            advance(sweeps)
        drawn = np.zeros((size, counts.shape[1]))
        smoothed = [model.get_topic_word_dist(topic, normalize=False) for topic in range(size)]
        drawn[:, list(map(int, model.used_vocabs))] = np.round(np.array(smoothed) - ETA)
        return drawn[drawn.any(1)]

    def _model(
        self,
        drawn: NDArray[np.float64],
        words: dict[str, int],
        forms: list[str],
        counts: Any,
        pieces: list[Piece],
    ) -> TopicModel:
        drawn = drawn[np.argsort(-drawn.sum(1), kind="stable")]
        chance = (drawn + ETA) / (drawn + ETA).sum(1, keepdims=True)
        probabilities = chance.T.astype(np.float32, order="C")
        presence = counts.sign().tocsc()
        columns = {form: column for column, form in enumerate(forms)}
        ranked = leading_words(drawn, np.diff(presence.indptr) / presence.shape[0])
        leading = [distinct_forms([forms[word] for word in top]) for top in ranked]
        names = name_topics(leading)
        neighbours = [tuple(top[: self.neighbours]) for top in leading]
        posts = np.bincount(assign(counts, probabilities), minlength=len(names))
        scores = coherence(_tops(drawn), presence)
        rows = [
            {
                "topic": name,
                "training posts": int(posts[topic]),
                "coherence": round(float(scores[topic]), 3),
                "words": ", ".join(leading[topic][:TOP_WORDS]),
            }
            for topic, name in enumerate(names)
        ]
        edges = {
            name: [(form, float(chance[topic, columns[form]])) for form in neighbours[topic]]
            for topic, name in enumerate(names)
        }
        caption = "Coherence (NPMI) is above 0 where a topic's words tend to share posts."
        table = Exhibit("topics", "Topics", rows, caption=caption)
        return TopicModel(
            words, probabilities, names, neighbours, (topic_graph(edges), table, *pieces)
        )

    def load(self, folder: Path) -> TopicModel:
        state = load_state(folder)
        neighbours = [tuple(near) for near in state["neighbours"]]
        return TopicModel(state["words"], state["probabilities"], state["names"], neighbours)


def _tops(drawn: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.argsort(-drawn, axis=1, kind="stable")[:, :TOP_WORDS]


def _coherence_curve(sizes: list[int], scores: list[float]) -> Exhibit:
    rows = [
        {"topics": size, "coherence": round(score, 4)}
        for size, score in zip(sizes, scores, strict=True)
    ]
    scale = {"zero": False}
    chart = {
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": {"field": "topics", "type": "ordinal", "axis": {"labelAngle": 0}},
            "y": {"field": "coherence", "type": "quantitative", "title": "NPMI", "scale": scale},
        },
    }
    caption = f"The most coherent number of topics was {sizes[int(np.argmax(scores))]}."
    return Exhibit("coherence", "Coherence by number of topics", rows, chart, caption)


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Lda]
