"""How far the labels can be trusted: accuracy against gold, and agreement with other steps."""

from typing import Any

from ...measures import resampling
from ..basis import gold_source
from ..charts import ACCENT, WIDTH, category, heat_map, number
from ..scoring import Score, repeated_lexicon, score_steps
from ..section import Figure, Section
from ..study import Study
from ..wording import amount, estimate, percent

NAMES = {
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
    "macro_recall": "macro recall",
    "macro_precision": "macro precision",
    "fpr": "false positive rate",
    "fnr": "false negative rate",
    "npv": "negative predictive value",
    "fdr": "false discovery rate",
    "mcc": "MCC",
    "jaccard": "Jaccard",
    "hamming_loss": "Hamming loss",
    "label_ranking_average_precision": "label-ranking average precision",
    "cross_entropy": "cross-entropy",
}
LARGEST_CONFUSION = 14


def trust(study: Study) -> Section:
    facts, scores = study.facts, score_steps(study)
    section = Section("How far the labels can be trusted")
    section.metrics["scores"] = [score.entry() for score in scores]
    section.cautions = _cautions(study)
    judged = study.basis.step.name if study.basis.step else facts.answer
    if judged is None:
        return section
    own = [score for score in scores if score.step.name == judged]
    section.findings = _findings(study, judged, own)
    if not scores:
        return section

    rows = "Scores are taken on test posts that no step learnt from, nor from any copy of them."
    if facts.folds:
        rows = f"Over {facts.folds} folds, each test post is scored by a model that never saw it."
    section.content.append(f"{rows} Their 95% intervals resample groups of copies.")
    if any(score.measure == "agreement" for score in scores):
        section.content.append(
            "Agreement says how closely one method follows another, errors included."
            " It does not say how often either is right."
        )
    contests: dict[tuple[str, str], list[Score]] = {}
    for score in scores:
        contests.setdefault((score.against, score.rows), []).append(score)
    for contest in contests.values():
        _rank(section, contest, judged)
    return section


def _cautions(study: Study) -> list[str]:
    facts, cautions = study.facts, []
    if facts.demonstration:
        cautions.append(
            "Demonstration: this model was fitted on the synthetic, model-labelled sample."
            " Its scores and shares say nothing about real posts."
        )
    for file, source in ((study.posts, facts.data), (study.held_out, facts.train)):
        if file and source and (lexicon := repeated_lexicon(study, file, source)):
            cautions.append(
                f"The labels in {gold_source(source)} merely repeat the lexicon “{lexicon}”,"
                " or very nearly. Scores against them are agreement, and shares of them leave out"
                " its error."
            )
    return cautions


def _findings(study: Study, judged: str, own: list[Score]) -> list[str]:
    findings = []
    for score in own:
        rows = amount(score.n, score.noun)
        if score.step.multi:
            called = "scores" if score.measure == "accuracy" else "agrees at"
            findings.append(
                f"Against {score.reference}, “{judged}” {called} micro F1"
                f" {_decimal(score, 'micro_f1')} and macro F1 {_decimal(score, 'macro_f1')}"
                f" on {rows}."
            )
        elif score.measure == "accuracy":
            findings.append(
                f"Against {score.reference}, the accuracy of “{judged}” is {_matching(score)}"
                f" on {rows}, and its macro F1 {_decimal(score, 'macro_f1')}."
            )
        else:
            findings.append(
                f"“{judged}” agrees with {score.reference} on {_matching(score)} of {rows}."
                " That is agreement, and does not say how often either is right."
            )
    if not any(score.measure == "accuracy" and not score.held_out for score in own):
        why = "no test post has an independent gold label to compare with"
        if study.facts.train:
            why = "the classifiers learnt from another file, whose posts may be unlike these"
        findings.append(f"Accuracy on the studied posts is unmeasured: {why}.")
    return findings


def _matching(score: Score) -> str:
    return estimate(score.values["accuracy"], *score.limits["accuracy"])


def _decimal(score: Score, metric: str) -> str:
    low, high = score.limits[metric]
    return f"{score.values[metric]:.2f} ({low:.2f} to {high:.2f})"


def _metric_name(score: Score, metric: str) -> str:
    if metric != "accuracy":
        return NAMES.get(metric, metric)
    return f"exact-match {score.measure}" if score.step.multi else score.measure


def _gap(first: Score, second: Score) -> tuple[str, bool]:
    """The paired difference in macro F1, and whether its interval leaves out zero."""
    low, high = resampling.limits(first.draws["macro_f1"] - second.draws["macro_f1"])
    gap = first.values["macro_f1"] - second.values["macro_f1"]
    return f"{gap:+.3f} ({low:+.3f} to {high:+.3f})".replace("-", "−"), low > 0 or high < 0


def _rank(section: Section, contest: list[Score], judged: str) -> None:
    """Add the steps that are scored against one reference, best first, and one of them in full."""
    ranked = sorted(contest, key=lambda score: -score.values["macro_f1"])
    best = ranked[0]
    name = f"{best.rows}-against-{best.against}".removeprefix("data-")
    rows = [
        {"rank": rank, "step": score.step.name, "against": score.reference, "n": score.n}
        | {"score": _metric_name(score, metric), "value": value}
        | dict(zip(("low", "high"), score.limits[metric], strict=True))
        for rank, score in enumerate(ranked, 1)
        for metric, value in score.values.items()
    ]
    second = "micro_f1" if best.step.multi else "macro_recall"
    shown: list[dict[str, Any]] = [
        {
            "step": score.step.name,
            f"{score.noun}s": score.n,
            _metric_name(score, "accuracy"): _matching(score),
            NAMES[second]: _decimal(score, second),
            "macro F1": _decimal(score, "macro_f1"),
        }
        | (
            {"against the best": _gap(score, best)[0] if score is not best else ""}
            if ranked[1:]
            else {}
        )
        for score in ranked
    ]
    title = f"{best.measure.capitalize()} {'against' if best.measure == 'accuracy' else 'with'}"
    title = f"{title} {best.reference}" + ", towards aspects" * (best.rows == "aspects")
    caption = "Ranked by macro F1; the last column is the paired difference in it." * (
        len(ranked) > 1
    )
    section.content.append(Figure(f"scores-{name}", title, rows, caption=caption, shown=shown))

    rivals = [
        score for score in ranked if score.step.kind == "classifier" and not score.step.untuned_of
    ]
    if len(rivals) > 1:
        gap, clear = _gap(rivals[0], rivals[1])
        section.findings.append(
            f"Of {len(rivals)} classifiers, “{rivals[0].step.name}” comes closest to"
            f" {best.reference}. Its lead in macro F1 over “{rivals[1].step.name}”, {gap},"
            f" is {'clear of' if clear else 'within'} chance."
        )
        section.content.append(_ranking(name, ranked))
    by_name = {score.step.name: score for score in contest}
    for untuned in contest:
        if tuned := by_name.get(untuned.step.untuned_of or ""):
            gap, clear = _gap(tuned, untuned)
            section.findings.append(
                f"Tuning moved the macro F1 of “{tuned.step.name}” against {tuned.reference} from"
                f" {untuned.values['macro_f1']:.3f} to {tuned.values['macro_f1']:.3f} on the test"
                f" posts: {gap}, which is {'clear of' if clear else 'within'} chance."
            )
            title = f"“{tuned.step.name}”, tuned and untuned"
            section.content.append(
                _in_full(f"tuning-{name}", title, {"tuned": tuned, "untuned": untuned})
            )
    chosen = by_name.get(judged, best)
    if not any(score.step.untuned_of == chosen.step.name for score in contest):
        title = f"All scores of “{chosen.step.name}”"
        section.content.append(_in_full(f"all-scores-{name}", title, {"value": chosen}))
    section.content += _per_class(name, chosen, ranked)


def _in_full(name: str, title: str, columns: dict[str, Score]) -> Figure:
    first = next(iter(columns.values()))
    rows = [
        {"score": _metric_name(first, metric)}
        | {column: _decimal(score, metric) for column, score in columns.items()}
        for metric in first.values
    ]
    return Figure(name, title, rows)


def _ranking(name: str, ranked: list[Score]) -> Figure:
    rows = [
        {"step": score.step.name, "macro_f1": score.values["macro_f1"]}
        | dict(zip(("low", "high"), score.limits["macro_f1"], strict=True))
        for score in ranked
    ]
    x = number("macro_f1", "Macro F1", scale={"zero": False})
    chart = {
        "width": WIDTH - 140,
        "height": {"step": 22},
        "encoding": {"y": category("step", axis={"grid": True}), "color": {"value": ACCENT}},
        "layer": [
            {"mark": "rule", "encoding": {"x": {**x, "field": "low"}, "x2": {"field": "high"}}},
            {"mark": {"type": "circle", "size": 60, "opacity": 1}, "encoding": {"x": x}},
        ],
    }
    return Figure(f"ranking-{name}", "Ranking", rows, chart)


def _per_class(name: str, chosen: Score, ranked: list[Score]) -> list[Figure]:
    """Tables for every step, of which the page shows one step's."""
    step = chosen.step.name
    rows = [
        {"step": score.step.name, "label": label, **rates}
        for score in ranked
        for label, rates in score.per_class.items()
    ]
    shown = [
        {"label": label, f"{chosen.noun}s": rates["n"]}
        | {key: percent(rates[key]) for key in ("precision", "recall")}
        | {"F1": f"{rates['f1']:.2f}"}
        for label, rates in chosen.per_class.items()
    ]
    figures = [Figure(f"classes-{name}", f"“{step}”, class by class", rows, shown=shown)]
    if chosen.confusion is None:
        return figures
    cells = [
        {"step": score.step.name, "reference": actual, "answer": given, "posts": int(size)}
        | {"share": float(size / max(row.sum(), 1))}
        for score in ranked
        if score.confusion is not None
        for actual, row in zip(score.classes, score.confusion, strict=True)
        for given, size in zip(score.classes, row, strict=True)
    ]
    title = f"Confusion matrix of “{step}”"
    if len(chosen.classes) > LARGEST_CONFUSION:
        return [*figures, Figure(f"confusion-{name}", title, cells, shown=[])]
    chart = heat_map(
        category(
            "answer", step, axis={"orient": "top", "labelAngle": -30 * (len(chosen.classes) > 4)}
        ),
        category("reference", chosen.against),
        "share",
        number("posts", format=","),
        min(84, (WIDTH - 120) // len(chosen.classes)),
    )
    drawn = [cell for cell in cells if cell["step"] == step]
    caption = f"{chosen.noun.capitalize()}s, shaded by their share of the row."
    return [*figures, Figure(f"confusion-{name}", title, cells, chart, caption, drawn)]
