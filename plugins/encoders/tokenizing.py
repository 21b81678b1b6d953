"""Posts as a transformer's tokens: `[CLS] post [SEP]`, or `[CLS] post [SEP] about [SEP]`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.training.network import Encoded

from ..text.social import model_text


class Question(NamedTuple):
    text: str
    subject: str = ""
    """An aspect or a topic, which opens the second segment."""
    span: tuple[int, int] | None = None
    """Where the post names the subject."""
    knowledge: str = ""
    """The rest of the second segment."""

    @property
    def about(self) -> str:
        return f"{self.subject} {self.knowledge}".strip()


def tokenize(tokenizer: Any, questions: Sequence[Question], limit: int) -> Encoded:
    """At most `limit` tokens a row, with a `focus` column that marks those of the subject."""
    # A post that spells out "[SEP]" or "</s>" is still only text.
    plain = {"split_special_tokens": True, "return_attention_mask": False, "verbose": False}
    opening = len(tokenizer("", **plain)["input_ids"]) // 2

    def count(text: str) -> int:
        return len(tokenizer(text, add_special_tokens=False, **plain)["input_ids"])

    texts = [model_text(question.text) for question in questions]
    wholes = tokenizer(texts, **plain)["input_ids"] if texts else []
    ids, segments, focus = [], [], []
    cut = np.zeros(len(questions), dtype=bool)
    for row, (question, text, tokens) in enumerate(zip(questions, texts, wholes, strict=True)):
        kinds = None
        marked: list[Any] = []
        cut[row] = len(tokens) > limit
        if question.about:
            about = _shorten(question.about, limit // 3, count)
            extra = tokenizer.num_special_tokens_to_add(pair=True) + count(about)
            room = limit - extra
            cut[row] = len(tokens) - tokenizer.num_special_tokens_to_add() > room
            if question.span:
                start, end = question.span
                skip = 0
                if cut[row] and count(model_text(question.text[:end])) > room // 2:
                    skip = _window(question.text, start, room // 2, count)
                    text = model_text(question.text[skip:])
                first, last = (count(model_text(question.text[skip:at])) for at in (start, end))
                marked += range(opening + min(first, room), opening + min(last, room))
            pair = tokenizer(text, about, truncation="only_first", max_length=limit, **plain)
            tokens, kinds = pair["input_ids"], pair.get("token_type_ids")
            second = len(tokens) - 1 - count(about)
            marked += range(second, min(second + count(question.subject), len(tokens) - 1))
        elif cut[row]:
            tokens = tokenizer(text, truncation=True, max_length=limit, **plain)["input_ids"]
        ids.append(np.array(tokens, dtype=np.int32))
        segments.append(np.array(kinds or [0] * len(tokens), dtype=np.int8))
        focus.append(np.zeros(len(tokens), dtype=bool))
        focus[-1][[place for place in marked if place < len(tokens)]] = True
    return Encoded({"ids": ids, "segments": segments, "focus": focus}, {"cut": cut})


def _shorten(text: str, tokens: int, count: Any) -> str:
    while count(text) > tokens:
        text = text[: len(text) * 3 // 4]
    return text


def _window(text: str, start: int, tokens: int, count: Any) -> int:
    """Where to begin reading, so that at most `tokens` come before `start`."""
    skip = max(0, start - 8 * tokens)
    while count(model_text(text[skip:start])) > tokens:
        skip += max(1, (start - skip) // 4)
    return skip
