"""Frequent words, hashtags and phrases, and the spread of polarity and length."""

import polars as pl

from ..charts import ACCENT, WIDTH, Chart, bars, category, label_colour, leading, number
from ..section import Figure, Section
from ..study import Study
from ..vocabulary import SAMPLE, sample, terms, with_column

CLOUD = {"word": 70, "hashtag": 36}
PHRASES = 8


def words(study: Study) -> Section:
    section = Section("Words")
    if sample(study).is_empty():
        return section
    size = len(sample(study))
    drawn = f"a random {size:,} of the" if size == SAMPLE else "the"
    section.content.append(f"Words are counted in {drawn} distinct texts, once for each text.")
    for kind, most in CLOUD.items():
        found = terms(study).filter(pl.col("kind") == kind)
        if rows := _commonest(found, ["term"], most).to_dicts():
            section.content.append(Figure(f"{kind}s", f"Frequent {kind}s", rows, form="cloud"))
    section.content += [*_phrases(study), *_polarity(study), _lengths(study)]
    return section


def _commonest(found: pl.DataFrame, keys: list[str], most: int) -> pl.DataFrame:
    """The commonest terms, which are the last key, for each value of the others."""
    ranked = found.group_by(keys).len("texts").sort(-pl.col("texts").cast(pl.Int64), *keys)
    rank = pl.int_range(pl.len())
    return ranked.filter((rank.over(keys[:-1]) if keys[:-1] else rank) < most)


def _phrases(study: Study) -> list[Figure]:
    found = terms(study).filter(pl.col("kind").is_in(["bigram", "trigram"]))
    top = _commonest(found, ["kind", "term"], PHRASES + 2).filter(pl.col("texts") > 1)
    if top.is_empty():
        return []
    chart = {
        "hconcat": [
            bars("term", "texts", "Texts")
            | {"width": 170, "transform": [{"filter": {"field": "kind", "equal": kind}}]}
            for kind in sorted(set(top["kind"]))
        ]
    }
    figures = [Figure("phrases", "Leading bigrams and trigrams", top.to_dicts(), chart)]
    if study.basis.multi and study.classes:
        top = _commonest(with_column(study, found, "label"), ["label", "kind", "term"], PHRASES)
        top = top.filter(pl.col("texts") > 1).sort("label", "kind", maintain_order=True)
        shown = [
            {"label": label}
            | {
                f"{kind}s": ", ".join(top.filter(label=label, kind=kind)["term"][:4])
                for kind in ("bigram", "trigram")
            }
            for label in leading(study)
        ]
        figures.append(Figure("phrases-by-label", "By label", top.to_dicts(), shown=shown))
    return figures


def _histogram(title: str, unit: str, colour: Chart) -> Chart:
    return {
        "mark": {"type": "bar", "binSpacing": 1},
        "encoding": {
            "x": number("from", title, bin="binned", axis={"tickCount": 5}),
            "x2": {"field": "to"},
            "y": number(unit, unit.capitalize(), axis={"tickCount": 4}),
            "color": colour,
        },
    }


def _polarity(study: Study) -> list[Figure]:
    posts, rows = study.posts, []
    steps = [
        step.name
        for step in study.facts.steps
        if f"{step.name}.score" in posts and not step.untuned_of
    ]
    for name in steps:
        score = f"{posts[f'{name}.score']}::double"
        # Bins are centred on tenths, so that the many scores of exactly 0 lean to neither side.
        found = study.connection.execute(f"""
            select round(10 * {score})::int, count(*) from {posts.sql}
            where abs({score}) <= 1.04 group by 1 order by 1""").fetchall()
        rows += [
            {"step": name, "from": (tenth - 0.5) / 10, "to": (tenth + 0.5) / 10, "posts": size}
            for tenth, size in found
        ]
    if not rows:
        return []
    columns = min(len(steps), 3)
    panel = _histogram("Polarity", "posts", {"value": ACCENT})
    panel |= {"width": WIDTH // columns - 20, "height": 120}
    chart = {"facet": category("step", sort=steps), "columns": columns, "spec": panel}
    caption = "From −1, the most negative, to 1, the most positive."
    return [Figure("polarity", "Polarity", rows, chart, caption)]


def _lengths(study: Study) -> Figure:
    frame = sample(study)
    longest = int(frame["length"].quantile(0.99) or 0) + 1
    width = -(-longest // 30)
    start = pl.col("length").clip(upper_bound=longest) // width * width
    stacked = bool(study.classes) and not study.basis.multi and len(study.classes) <= 6
    keys = ["label"] if stacked else []
    found = frame.group_by(start.alias("from"), *keys).len("texts").sort("from", *keys)
    rows = found.with_columns(to=pl.col("from") + width).to_dicts()
    colour = label_colour(study, study.classes) if stacked else {"value": ACCENT}
    chart = _histogram("Words", "texts", colour) | {"width": WIDTH, "height": 140}
    return Figure("lengths", "Length", rows, chart, "The last bar includes all longer texts.")
