"""Shares by the columns of `report.by`, crossed with aspect and time."""

from ..breakdown import counts
from ..charts import MOST_ROWS, bars, crossed, share_figure, table
from ..section import Figure, Section
from ..series import over_time
from ..study import Study


def groups(study: Study) -> Section:
    section = Section("Groups")
    for column in study.facts.report.by:
        if column not in study.by.values():
            section.content.append(
                f"The data has no column “{column}” to break the shares down by."
            )
    for key, column in study.by.items():
        name, frame = f"by-{column}", counts(study, key)
        if frame.is_empty():
            section.content.append(f"No counted post has a value in the column “{column}”.")
        elif not study.classes:
            rows, chart = table(study, frame), bars("group", "posts", "Posts")
            section.content.append(
                Figure(name, f"Posts by {column}", rows, chart, shown=rows[:MOST_ROWS])
            )
        else:
            section.content += [
                share_figure(study, key, name, f"Shares by {column}"),
                *crossed(study, "aspect", key, f"{name}-and-aspect", f"by aspect and {column}"),
                *crossed(study, key, "period", f"{name}-and-period", f"by {column} and period"),
                *over_time(study, key, f"{name}-and-time", f"Shares by {column} over time"),
            ]
    return section
