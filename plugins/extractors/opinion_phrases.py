"""Opinion phrases from a dependency parse: section 3.5.1 of the k-means and BWM aspect paper.

Adjectives, adverbs, nouns and verbs are paired by the paper's relations, and a negated word gets
`not` before it. Departures: the parser is spaCy's, not Stanford's, and each word goes into one
phrase only, where the paper lists it as a unigram, in bigrams and in relations: Dempster's rule
would count it each time. The paper ties no phrase to an aspect; here a phrase is about the aspects
that occur in its statement.
"""

from collections import defaultdict

from attrs import frozen

from engine import ASPECTS, PHRASES, TEXT, Extractor, Inputs, Need, Phrase, hookimpl

from ..text.opinions import Opinions
from ..text.parsing import parse, require_model


@frozen
class OpinionPhrases(Extractor):
    """The phrases that carry a post's opinions, each tied to the aspect that it is about."""

    name = "opinion-phrases"
    needs = (TEXT, Need(ASPECTS, optional=True))
    gives = (PHRASES,)
    batch_rows = 2048

    def check(self) -> None:
        require_model()

    def apply(self, inputs: Inputs) -> list[list[Phrase]]:
        rows = defaultdict(list)
        for row, text in enumerate(inputs[TEXT]):
            rows[text].append(row)
        aspects = inputs.get(ASPECTS) or [[]] * len(inputs)
        phrases: list[list[Phrase]] = [[]] * len(inputs)
        for copies, words in zip(rows.values(), parse(list(rows)), strict=True):
            opinions = Opinions(words)
            for row in copies:
                phrases[row] = opinions.phrases(aspects[row])
        return phrases


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [OpinionPhrases]
