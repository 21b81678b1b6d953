"""Makes text from the data fit to publish: no handles, no control codes, no formulas."""

import re
from collections.abc import Mapping
from typing import Any

# Links go too, since so many hold a handle: twitter.com/NAME/status/...
_LINK = re.compile(
    r"(?:https?://|\bwww\.|\b[a-z0-9-]{1,63}\.(?:com|org|net|co|app|social|me|ly|be|tv)/)\S*", re.I
)
_EMAIL = re.compile(r"(?<![@＠\w])[\w.+-]{1,64}[@＠][\w-]{1,63}(?:\.[\w-]{2,63})+")
_MENTION = re.compile(r"(?:[@＠]\w+(?:[.-]\w+)*)+|(?<![\w/])/?u/(?:[\w-]|\\_){3,}")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PEOPLE = re.compile(
    r"(?:^|_)(?:author|user|username|handle|screen_?name|sn|account|e_?mail|mentions?)"
    r"(?:_?(?:name|id|id_str))?$"
)

MENTION, EMAIL, LINK = "@user", "[e-mail]", "[link]"


def scrub(text: str) -> str:
    """The text on one line, with its links, e-mail addresses and mentions replaced."""
    text = _LINK.sub(LINK, _CONTROL.sub(" ", text))
    return _MENTION.sub(MENTION, _EMAIL.sub(EMAIL, text))


def publishable(value: Any) -> Any:
    """JSON data with every string scrubbed."""
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, Mapping):
        return {scrub(str(key)): publishable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [publishable(item) for item in value]
    return value


def names_people(column: str) -> bool:
    """Whether a column's name says that it holds handles, like `screenName` or `replyToSN`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", column)
    return _PEOPLE.search(words.lower()) is not None


def spreadsheet_cell(value: Any) -> Any:
    """The value, behind an apostrophe if a spreadsheet would run it as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
