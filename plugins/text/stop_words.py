"""English stop lists, in lower case.

The usual lists are unfit for posts: NLTK's drops `not`, and scikit-learn's drops subjects such as
`bill`, `fire`, `system` and `interest`.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words("""
    no not nor never neither none nothing nobody nowhere without cannot hardly barely scarcely
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't needn't
    shan't shouldn't wasn't weren't won't wouldn't aint arent cant couldnt didnt doesnt dont hadnt
    hasnt havent isnt mustnt neednt shouldnt wasnt werent wont wouldnt n't
""")

STOP_WORDS = _words("""
    a about after again all also am an and any are as at be because been before being between both
    by can could did do does doing during each for from had has have having he her here hers
    herself him himself his how i if in into is it its itself me might my myself of on once onto or
    other our ours ourselves own shall she some such than that the their theirs them themselves
    then there these they this those through to until upon was we were what when where which while
    who whom whose will with would you your yours yourself yourselves
    i'd i'll i'm i've im ive he'd he'll he's she'd she'll she's it'll it's we'd we'll we're we've
    you'd you'll you're you've youre they'd they'll they're they've theyre that's thats there's
    here's what's whats who's 's rt via amp
""")
"""Words that say nothing about sentiment. Negations, contrasts and intensifiers are not here."""

TOPIC_STOP_WORDS = (
    STOP_WORDS
    | NEGATIONS
    | _words("""
    above across actually against ago almost along already although always among another anybody
    anyone anything anyway around away back became become becomes behind below besides beyond but
    came come comes coming done down due either else enough especially etc even ever every
    everybody everyone everything except few finally further gave get gets getting give given gives
    giving go goes going gone gonna got gotta however indeed instead just keep keeps know knows
    last least less let let's lets like likely look looking looks lot lots made make makes making
    many may maybe more most much must near need needs next now off often one ones only others out
    over per perhaps please put quite rather really right said same say saying says see seem seems
    seen several should since so somebody someone something soon still sure take taken takes taking
    tell thing things think though thus till today together told tomorrow too took toward towards
    try trying two three under unless up us use used using very wanna want wants way well went
    whatever whether why within yes yesterday yet
    day days week weeks month months year years hour hours first half second
    u ur r n pls plz ppl lol lmao omg oh ok okay hey hi yeah dear sir ji shri mr mrs ms dm cc vs
    http https www com html url user ed ing
    aap ab aur bhi hai hain hi ho hum jo ka kar ke ki ko kya liye mein na nahi ne par pe se sab
    toh ye yeh
    है हैं के का की को में से और पर ने भी ही तो यह ये था थी थे हो कि लिए नहीं एक इस कर रहे रहा रही
""")
)
"""Words that cannot name a subject, with the commonest of Hindi, which English posts mix in."""


def is_topic_word(written: str) -> bool:
    """Whether a token, as in `Tokens.written`, could name a subject: no number, sign or emoji."""
    return len(written) > 1 and written[0].isalpha() and written.lower() not in TOPIC_STOP_WORDS
