"""Time of phrase scoring beside NLTK's collocation finders, and of parsing beside a spaCy loop.

Both scorers get the same tokens and drop phrases seen fewer than three times. The product also
scores single words and TF-IDF. Both parsers are loaded and warmed up before they are timed, and get
the same distinct tweets; the product's time includes extracting the opinion phrases.
"""

import spacy
from nltk.collocations import BigramCollocationFinder, TrigramCollocationFinder
from nltk.metrics import BigramAssocMeasures, TrigramAssocMeasures
from running import arguments, head, row, timed, tweets

from engine import TEXT, TOKENS, Inputs, Tokens
from engine_plugins.extractors.dice import Dice
from engine_plugins.extractors.jaccard import Jaccard
from engine_plugins.extractors.opinion_phrases import OpinionPhrases
from engine_plugins.extractors.pmi import Pmi
from engine_plugins.extractors.tfidf import TfIdf
from engine_plugins.extractors.tokens import Tokenize
from engine_plugins.text.parsing import MODEL


def line(job, peer, posts, ours, theirs):
    row(job, posts, round(posts / ours), peer, round(posts / theirs), f"{theirs / ours:.1f}x")


def scoring(texts):
    tokens = Tokenize().apply(Inputs.of(len(texts), {TEXT: texts}))
    # As in a run, each step gets its own copy of the list of posts.
    steps = [
        (scorer(), Inputs.of(len(texts), {TOKENS: Tokens([*tokens.words], [*tokens.written])}))
        for scorer in (TfIdf, Pmi, Jaccard, Dice)
    ]

    def nltk():
        pair, triple = BigramAssocMeasures, TrigramAssocMeasures
        for kind, measures in (
            (BigramCollocationFinder, (pair.pmi, pair.jaccard, pair.dice)),
            (TrigramCollocationFinder, (triple.pmi, triple.jaccard)),
        ):
            finder = kind.from_documents(tokens.words)
            finder.apply_freq_filter(3)
            for measure in measures:
                finder.score_ngrams(measure)

    ours, _ = timed(lambda: [stage.fit(inputs, 0) for stage, inputs in steps])
    line("Phrase scores", "NLTK's finders", len(texts), ours, timed(nltk)[0])


def parsing(texts):
    nlp, stage = spacy.load(MODEL), OpinionPhrases()
    nlp("Warm up")
    stage.apply(Inputs.of(1, {TEXT: ["Warm up"]}))
    ours, _ = timed(lambda: stage.apply(Inputs.of(len(texts), {TEXT: texts})))
    theirs, _ = timed(lambda: [len(nlp(text)) for text in texts])
    line("Opinion phrases", "`nlp(text)` loop", len(texts), ours, theirs)


if __name__ == "__main__":
    folder = arguments(__doc__).data / "labelled"
    head("Job", "Tweets", "Tweets/s", "Peer", "Peer's tweets/s", "Speed-up")
    scoring(tweets(folder / "sentiment140.csv.gz")[:100_000])
    parsing(list(dict.fromkeys(tweets(folder / "tweeteval.csv.gz")))[:4000])
