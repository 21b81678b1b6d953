"""The nouns and noun phrases that set each cluster apart from the others."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..text.keywords import Keywords
from ..text.word_classes import is_subject, singular

LIFT = 2.0
"""How many times likelier a term must be in its cluster's posts than in all the others."""
CONTEXT = 15
"""Uses of a term with the same characters this far to each side come from one template."""
_TAGS = re.compile(r"(?:[#＃@]\w+\s*){2,}|[#＃]\w*[a-z][A-Z]\w*")
"""Rows of hashtags, and hashtags that are slogans of several words."""
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Term(NamedTuple):
    forms: tuple[str, ...]
    """The scored phrases that it stands for: the singular, the plural or both."""
    text: str
    """The form that is written most often."""
    posts: int
    keyness: float


def cluster_terms(
    phrases: Iterable[str], texts: Sequence[str], clusters: Sequence[int]
) -> dict[int, list[Term]]:
    """Each cluster's terms, most typical first. A term belongs to one cluster at most.

    Phrases are counted in the text itself, so words that only tokenising brought together, across
    a comma or a dropped word, make no term. Nor do rows of hashtags, or a line that one account
    adds to all its posts.
    """
    forms = defaultdict(list)
    for phrase in sorted(phrases):
        if is_subject(phrase.lower()):
            forms[singular(phrase.lower())].append(phrase)
    index = Keywords(forms)
    posts: defaultdict[str, Counter[int]] = defaultdict(Counter)
    written: Counter[str] = Counter()
    seen = set()
    for text, cluster in zip(texts, clusters, strict=True):
        prose = _TAGS.sub(" # ", text)
        spans = {term: (start, end) for term, start, end in index.matches(prose)}
        for term, (start, end) in spans.items():
            context = prose[max(start - CONTEXT, 0) : end + CONTEXT].translate(_NO_DIGITS)
            if (term, context) not in seen:
                seen.add((term, context))
                written[prose[start:end].lower()] += 1
                posts[term][cluster] += 1

    sizes = Counter(clusters)
    terms = defaultdict(list)
    for term, counts in posts.items():
        total = counts.total()
        keyness, cluster = max(
            (_keyness(inside, sizes[cluster], total - inside, len(texts) - sizes[cluster]), cluster)
            for cluster, inside in counts.items()
        )
        if keyness > 0:
            usual = max(forms[term], key=lambda form: written[form.lower()])
            terms[cluster].append(Term(tuple(forms[term]), usual, counts[cluster], keyness))
    return {
        cluster: sorted(terms[cluster], key=lambda term: (-term.keyness, term.text))
        for cluster in sorted(terms)
    }


def _keyness(inside: int, cluster_size: int, outside: int, others: int) -> float:
    """The cluster's posts that have a term, weighted by how much rarer it is in the others."""
    if not others:
        return inside
    lift = inside / cluster_size / ((outside + 1) / (others + 1))
    return inside * math.log(lift) if lift >= LIFT else 0.0
