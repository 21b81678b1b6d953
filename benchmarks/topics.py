"""Time and coherence of `lda` beside gensim's LdaModel with 10 passes.

Both get the same distinct posts, tokens and vocabulary, and both are timed from tokens to a topic
for every post. gensim's own CoherenceModel judges both.
"""

import time

import numpy as np
import tomotopy  # noqa: F401  (imported here, as gensim is, so that neither import is timed)
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, LdaModel
from running import arguments, head, row, tweets

from engine import TEXT, TOKENS, Inputs
from engine_plugins.extractors.lda import Lda, count_words
from engine_plugins.extractors.tokens import Tokenize

FILES = ("covid-vaccine", "demonetization")
TOPICS = 10


def distinct_posts(path):
    texts = tweets(path)
    tokens = Tokenize().apply(Inputs.of(len(texts), {TEXT: texts}))
    rows = {tuple(words): at for at, words in enumerate(tokens.words)}
    return Inputs.of(len(texts), {TOKENS: tokens}).take(np.array(sorted(rows.values())))


def npmi(tops, posts):
    # The window is a whole post.
    judge = CoherenceModel(
        topics=tops,
        texts=posts,
        dictionary=Dictionary(posts),
        coherence="c_npmi",
        window_size=max(map(len, posts)),
        processes=1,
    )
    return float(judge.get_coherence())


def compare(name, inputs):
    stage = Lda(topics=TOPICS)
    start = time.perf_counter()
    model = stage.fit(inputs, seed=0)
    model.apply(inputs)
    ours = time.perf_counter() - start

    numbers, forms = stage.vocabulary(inputs[TOKENS])
    counts = count_words(inputs[TOKENS], numbers)
    kept = (np.repeat(post.indices, post.data.astype(int)) for post in counts)
    posts = [[forms[word] for word in post] for post in kept if len(post)]
    start = time.perf_counter()
    dictionary = Dictionary(posts)
    corpus = [dictionary.doc2bow(post) for post in posts]
    peer = LdaModel(corpus, TOPICS, dictionary, passes=10, random_state=0)
    peer.inference(corpus)
    theirs = time.perf_counter() - start

    our_tops = [[forms[w] for w in np.argsort(-topic)[:10]] for topic in model.probabilities.T]
    their_tops = [[word for word, _ in peer.show_topic(topic, 10)] for topic in range(TOPICS)]
    times = f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x"
    row(name, len(inputs), *times, npmi(our_tops, posts), npmi(their_tops, posts))


if __name__ == "__main__":
    data = arguments(__doc__).data
    head("File", "Distinct posts", "lda, s", "gensim, s", "Speed", "lda NPMI", "gensim NPMI")
    for name in FILES:
        compare(name, distinct_posts(data / "raw" / f"{name}.csv.gz"))
