"""Time of phrase scoring beside NLTK's collocation finders, and of parsing beside a spaCy loop.

    python benchmarks/phrases.py DATA [--scored N] [--parsed N]

Both scorers get the same tokens and drop phrases seen fewer than three times. The product also
scores single words and TF-IDF. Both parsers are loaded and warmed up before they are timed, and get
the same distinct tweets; the product's time includes extracting the opinion phrases.
"""

import argparse
from pathlib import Path

import polars as pl
import spacy
from nltk.collocations import BigramCollocationFinder, TrigramCollocationFinder
from nltk.metrics import BigramAssocMeasures, TrigramAssocMeasures
from running import timed

from engine import TEXT, TOKENS, Inputs, Tokens
from engine.planning.blocks import Data
from engine.reading import open_posts
from engine_plugins.extractors.dice import Dice
from engine_plugins.extractors.jaccard import Jaccard
from engine_plugins.extractors.opinion_phrases import OpinionPhrases
from engine_plugins.extractors.pmi import Pmi
from engine_plugins.extractors.tfidf import TfIdf
from engine_plugins.extractors.tokens import Tokenize
from engine_plugins.text.parsing import MODEL


def tweets(path: Path) -> list[str]:
    return pl.concat(open_posts(Data(path=(path,))).batches())["repaired"].drop_nulls().to_list()


def line(job: str, peer: str, posts: int, ours: float, theirs: float) -> str:
    rates = f"{posts / ours:,.0f} | {peer} | {posts / theirs:,.0f}"
    return f"| {job} | {posts:,} | {rates} | {theirs / ours:.1f}x |"


def scoring(texts: list[str]) -> str:
    tokens = Tokenize().apply(Inputs.of(len(texts), {TEXT: texts}))
    # As in a run, each step gets its own copy of the list of posts.
    steps = [
        (scorer(), Inputs.of(len(texts), {TOKENS: Tokens([*tokens.words], [*tokens.written])}))
        for scorer in (TfIdf, Pmi, Jaccard, Dice)
    ]

    def nltk() -> None:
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
    return line("Phrase scores", "NLTK's finders", len(texts), ours, timed(nltk)[0])


def parsing(texts: list[str]) -> str:
    nlp, stage = spacy.load(MODEL), OpinionPhrases()
    nlp("Warm up")
    stage.apply(Inputs.of(1, {TEXT: ["Warm up"]}))
    ours, _ = timed(lambda: stage.apply(Inputs.of(len(texts), {TEXT: texts})))
    theirs, _ = timed(lambda: [len(nlp(text)) for text in texts])
    return line("Opinion phrases", "`nlp(text)` loop", len(texts), ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scored", type=int, default=100_000)
    parser.add_argument("--parsed", type=int, default=4000)
    arguments = parser.parse_args()
    folder = arguments.data / "labelled"
    print("| Job | Tweets | Tweets/s | Peer | Peer's tweets/s | Speed-up |")
    print("|---|---|---|---|---|---|")
    print(scoring(tweets(folder / "sentiment140.csv.gz")[: arguments.scored]))
    print(parsing(list(dict.fromkeys(tweets(folder / "tweeteval.csv.gz")))[: arguments.parsed]))


if __name__ == "__main__":
    main()
