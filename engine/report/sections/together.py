"""Which labels come together, where a post can have several."""

from itertools import combinations

from ...database import has_label
from ..charts import WIDTH, bars, category, heat_map, leading, number
from ..section import Figure, Section
from ..study import Study
from ..wording import percent


def together(study: Study) -> Section:
    section = Section("Labels together")
    if not (study.basis.multi and study.classes and (labels := leading(study, 16))):
        return section
    has = [f"{has_label('label', label, True)} as v{at}" for at, label in enumerate(labels)]
    pairs = [(first, second) for first in range(len(labels)) for second in range(first + 1)]
    sums = ", ".join(f"count(*) filter (v{first} and v{second})" for first, second in pairs)
    found = study.one(f"select {sums} from (select {', '.join(has)} from posts)")
    both = dict(zip(pairs, found, strict=True))
    both |= {(second, first): size for (first, second), size in both.items()}
    rows = [
        {
            "label": label,
            "with": other,
            "posts": both[first, second],
            "share": both[first, second] / max(both[first, first], 1),
        }
        for first, label in enumerate(labels)
        for second, other in enumerate(labels)
    ]
    chart = heat_map(
        category("with", axis={"orient": "top", "labelAngle": -40}),
        category("label"),
        "share",
        number("share", format=".0%"),
        min(64, (WIDTH - 100) // len(labels)),
    )
    caption = "Of the posts with the row's label, the share that has the column's too."
    sizes = study.query(
        "select len(label) as labels, count(*) as posts from posts group by 1 order by 1"
    )
    section.content = [
        Figure("co-occurrence", "Co-occurrence", rows, chart, caption),
        Figure(
            "labels-per-post", "Labels per post", sizes.to_dicts(), bars("labels", "posts", "Posts")
        ),
    ]
    total = sizes["posts"].sum()
    finding = f"A post has {sizes['labels'].dot(sizes['posts']) / total:.1f} labels on average."  # type: ignore[operator]
    pair = max(combinations(range(len(labels)), 2), key=both.__getitem__, default=None)
    if pair and both[pair]:
        finding += (
            f" The commonest pair is “{labels[pair[0]]}” with “{labels[pair[1]]}”,"
            f" in {percent(both[pair] / total)} of posts."
        )
    section.findings.append(finding)
    return section
