"""The topic-word graph, laid out so that no two labels can overlap.

Topics stand in a middle column and words in a column on each side, each on a line of its own and
as near as can be to its topics. Edges run only in the gaps between the columns.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine import Exhibit

_WIDTH = 760
_LINE = 17
_WORD_ROOM = 130
_TOPIC_ROOM = 230
"""In pixels. A longer label is cut short, and is whole in its tooltip."""


def topic_graph(topics: Mapping[str, Sequence[tuple[str, float]]]) -> Exhibit:
    """From each topic's words and their probabilities in it."""
    owners: dict[str, list[int]] = defaultdict(list)
    for number, words in enumerate(topics.values()):
        for word, _ in words:
            owners[word].append(number)
    ordered = sorted(owners, key=lambda word: float(np.mean(owners[word])))
    lines = max((len(ordered) + 1) // 2, len(topics))
    step = lines / ((len(ordered) + 1) // 2)
    places = {word: (at % 2 * 2 - 1, (at // 2 + 0.5) * step) for at, word in enumerate(ordered)}
    rows = [
        {
            "topic": topic,
            "word": word,
            "probability": round(probability, 5),
            "topics": len(owners[word]),
            "topic_x": places[word][0] * _TOPIC_ROOM / 2,
            "topic_y": round((number + 0.5) * lines / len(topics) * _LINE, 1),
            "word_x": places[word][0] * (_WIDTH / 2 - _WORD_ROOM),
            "word_y": round(places[word][1] * _LINE, 1),
        }
        for number, (topic, words) in enumerate(topics.items())
        for word, probability in words
    ]
    caption = (
        "Each topic is joined to its leading words; a thicker line is a likelier word. "
        "Words in bold belong to more than one topic."
    )
    return Exhibit("graph", "Topics and their words", rows, _chart(lines * _LINE), caption)


def _chart(height: int) -> dict[str, Any]:
    def position(field: str, low: float, high: float) -> dict[str, Any]:
        scale = {"domain": [low, high], "nice": False, "zero": False}
        return {"field": field, "type": "quantitative", "scale": scale, "axis": None}

    def x(field: str) -> dict[str, Any]:
        return position(field, -_WIDTH / 2, _WIDTH / 2)

    def y(field: str) -> dict[str, Any]:
        return position(field, height, 0)

    def labels(field: str, where: dict[str, Any], *kept: str, **mark: Any) -> dict[str, Any]:
        label = {"field": field, "type": "nominal"}
        return {
            "transform": [
                {"aggregate": [{"op": "count", "as": "edges"}], "groupby": [field, *kept]}
            ],
            "mark": {"type": "text", "fontSize": 12, **mark},
            "encoding": {**where, "text": label, "tooltip": label},
        }

    edges = {
        "mark": {"type": "rule", "opacity": 0.6},
        "encoding": {
            "x": x("topic_x"),
            "y": y("topic_y"),
            "x2": {"field": "word_x"},
            "y2": {"field": "word_y"},
            "color": {"field": "topic", "type": "nominal", "legend": None, "sort": None},
            "strokeWidth": {
                "field": "probability",
                "type": "quantitative",
                "scale": {"range": [0.7, 5]},
                "legend": None,
            },
            "tooltip": [{"field": "topic"}, {"field": "word"}, {"field": "probability"}],
        },
    }
    words = labels(
        "word",
        {"x": x("word_x"), "y": y("word_y")},
        "word_x",
        "word_y",
        align={"expr": "datum.word_x < 0 ? 'right' : 'left'"},
        dx={"expr": "datum.word_x < 0 ? -5 : 5"},
        fontWeight={"expr": "datum.edges > 1 ? 'bold' : 'normal'"},
        limit=_WORD_ROOM - 8,
    )
    middle = {"x": {"datum": 0, "type": "quantitative"}, "y": y("topic_y")}
    names = labels("topic", middle, "topic_y", fontWeight="bold", limit=_TOPIC_ROOM - 10)
    layers = [edges, words, names]
    return {"width": _WIDTH, "height": height, "view": {"stroke": None}, "layer": layers}
