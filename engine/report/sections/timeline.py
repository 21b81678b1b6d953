"""Volume and shares over time, and in the pipeline's named periods."""

from typing import Any

from ..breakdown import counts
from ..charts import crossed, share_figure
from ..section import Figure, Section
from ..series import over_time, volume
from ..study import Study
from ..vocabulary import distinctive_words
from ..wording import amount, long_date


def timeline(study: Study) -> Section:
    section = Section("Over time")
    if not study.dated:
        return section
    first, last, days, undated = study.one(
        "select min(day), max(day), count(distinct day), count(*) - count(day) from posts"
    )
    about = (
        f"The posts run from {long_date(first)} to {long_date(last)}"
        f" (time zone {study.facts.report.timezone}), and {days:,} of those"
        f" {amount((last - first).days + 1, 'day')} have any."
    )
    if undated:
        about += f" Left out for want of a date: {amount(undated, 'post')}."
    section.content = [about, volume(study)]
    if study.classes:
        section.content += over_time(study, None, "time", f"Shares by {study.every}")
        title = f"Shares by aspect and {study.every}"
        section.content += over_time(study, "aspect", "time-by-aspect", title)
    if len(counts(study, "period")):
        section.content += _periods(study)
    return section


def _periods(study: Study) -> list[Figure]:
    cells = {cell["period"]: cell for cell in counts(study, "period").iter_rows(named=True)}
    words = distinctive_words(study)
    rows: list[dict[str, Any]] = [
        {
            "period": period.name,
            "start": period.start.isoformat(),
            "end": period.end.isoformat(),
            "days with posts": (
                f"{cells.get(period.name, {}).get('days', 0)}"
                f" of {(period.end - period.start).days + 1}"
            ),
            "posts": cells.get(period.name, {}).get("posts", 0),
            "distinctive words": ", ".join(words.get(period.name, ())),
        }
        for period in study.facts.report.periods
    ]
    figures = [Figure("period-words", "Periods and their distinctive words", rows)]
    if study.classes:
        figures.append(share_figure(study, "period", "periods", "Shares by period"))
        figures += crossed(study, "aspect", "period", "periods-by-aspect", "by aspect and period")
    return figures
