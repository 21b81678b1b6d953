"""The polarity that a reader gives the common emoji. The values are model-labelled.

Scoring an emoji by its name goes wrong: `broken heart` is positive to VADER and `thumbs up` is
nothing. Emoji that are not here, such as objects, flags and ambiguous faces, carry no sentiment.
"""

_BY_POLARITY = {
    0.75: "😍🥰😘😻🤩❤♥❣💕💖💗💓💞💘💝💙💚💛💜🧡🤍🤎🩷🩵🫶🎉🥳",
    0.55: "😀😃😄😁😆😊☺😇🤗😺😸😽😚😙😗😋😎👍👏🙌👌💪💯🎊🏆🥇💐💃🕺🥂💟",
    0.35: "🙂😉😌😂🤣😹😛😜😝🤪🤭✌🤞🤝🤘🤙🫡✨🌟⭐🌹🌸🌻🌈🎁🎂🍾🍻💋",
    0.15: "🙏🔥😅",
    -0.35: "😕🫤😑😒🙄😬😐😓😥😪🥺😳😵🥴🤒🤕🤧🤦🤡🤥🤨🥱❌⛔🚫",
    -0.55: "🙁☹😞😔😟😢😭😿😣😖😫😩😰😨😱😧😦😤😾🙀👎💩🤢🥀",
    -0.75: "😡😠🤬👿💢🖕🤮💔",
}
EMOJI_POLARITY = {picture: value for value, run in _BY_POLARITY.items() for picture in run}
