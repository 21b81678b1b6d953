"""The report, on run folders whose right answers are known by construction."""

import csv
import datetime
import html
import json
import re
import shutil

import numpy as np
import polars as pl
import pytest
from attrs import evolve
from playwright.sync_api import sync_playwright
from sklearn import metrics

from engine import SENTIMENTS, Exhibit, Note
from engine.facts import RunFacts, SourceFacts, StepFacts
from engine.planning.blocks import Period, Report
from engine.report import write_report
from engine.report.privacy import names_people, scrub

START = datetime.datetime(2020, 3, 1, 12, tzinfo=datetime.UTC)
LEXICON = StepFacts("vader", "labeler", "vader", 0.1, classes=SENTIMENTS, lexicon="vader")
MODEL = StepFacts("model", "classifier", "svm", 0.2, classes=SENTIMENTS, learnt_from="vader")
PLAIN = SourceFacts(("tweets.csv",), {"text": "text"}, {})
LABELLED = evolve(PLAIN, columns={"text": "text", "label": "verdict"}, classes=SENTIMENTS)
MONTHS = (
    Period("March", datetime.date(2020, 3, 1), datetime.date(2020, 3, 31)),
    Period("April", datetime.date(2020, 4, 1), datetime.date(2020, 4, 30)),
)


def posts_frame(size, columns):
    standard = {
        "row": range(size),
        "text": [f"the tram was late on day {row}" for row in range(size)],
        "status": ["ok"] * size,
        "gold": pl.Series([None] * size, dtype=pl.String),
        "date": pl.Series([None] * size, dtype=pl.Datetime("us", "UTC")),
        "group": range(size),
        "split": ["test"] * size,
    }
    return pl.DataFrame(
        columns | {k: v for k, v in standard.items() if k not in columns}
    ).with_columns(repaired="text")


class Written:
    """Writes a run's folder and its report, and reads the report back."""

    def __init__(self, folder, columns, steps=(LEXICON,), data=PLAIN, aspects=None, **more):
        folder.mkdir(exist_ok=True)
        posts = posts_frame(len(next(iter(columns.values()))), columns)
        posts.write_parquet(folder / "posts.parquet")
        if not isinstance(aspects, pl.DataFrame):
            named = pl.Series(
                "aspect", [None] * len(posts) if aspects is None else aspects, pl.String
            )
            aspects = posts.with_columns(named, gold=None).drop_nulls("aspect")
        aspects.write_parquet(folder / "aspects.parquet")
        answering = [step.name for step in steps if step.classes and not step.untuned_of]
        facts = RunFacts("trial", 0, Report(), data, steps, answering[-1] if answering else None)
        self.folder, self.summary = folder, write_report(folder, evolve(facts, **more))
        self.metrics = json.loads((folder / "metrics.json").read_text(), parse_constant=pytest.fail)
        self.page = (folder / "report.html").read_text()
        bare = re.sub(r"<(script|style)\b.*?</\1>", "", self.page, flags=re.S)
        self.text = html.unescape(re.sub(r"<[^>]+>", " ", bare))
        self.findings = " ".join(self.summary.split())
        self.tables = "".join(path.read_text() for path in sorted(folder.glob("tables/*")))

    def table(self, name):
        return pl.read_csv(self.folder / "tables" / f"{name}.csv")


def noisy(labels, right, rng):
    return np.where(rng.random(len(labels)) < right, labels, rng.choice(SENTIMENTS, len(labels)))


def days(numbers):
    return [START + datetime.timedelta(days=int(number)) for number in numbers]


def test_scores_are_of_test_rows_and_equal_scikit_learns(tmp_path):
    rng = np.random.default_rng(0)
    gold = rng.choice(SENTIMENTS, 900)
    vader, model = noisy(gold, 0.3, rng), noisy(gold, 0.7, rng)
    split = rng.choice(["train", "test"], 900)
    columns = {"gold": gold, "vader.label": vader, "model.label": model, "split": split}
    report = Written(tmp_path, columns, (LEXICON, MODEL), LABELLED)
    found = {(score["step"], score["against"]): score for score in report.metrics["scores"]}
    assert list(found) == [("vader", "gold"), ("model", "gold"), ("model", "vader")]
    test = split == "test"
    for key, truth in (("gold", gold), ("vader", vader)):
        score = found["model", key]
        assert (score["split"], score["n"]) == ("test", test.sum())
        assert score["macro_f1"] == pytest.approx(
            metrics.f1_score(truth[test], model[test], average="macro")
        )
        right = np.mean(truth[test] == model[test])
        reach = 1.96 * np.sqrt(right * (1 - right) / test.sum())
        expected = {"low": right - reach, "high": right + reach}
        assert score["intervals"]["accuracy"] == pytest.approx(expected, abs=0.008)
    assert report.metrics["seconds"] == {"vader": 0.1, "model": 0.2}
    assert report.metrics["shares"]["negative"]["share"] == pytest.approx(
        np.mean(gold == "negative")
    )
    assert "“verdict” of tweets.csv, the accuracy of “model”" in report.findings
    assert "repeat" not in report.text


def test_agreement_is_never_called_accuracy(tmp_path):
    rng = np.random.default_rng(0)
    vader = rng.choice(SENTIMENTS, 200)
    columns = {"vader.label": vader, "model.label": noisy(vader, 0.9, rng)}
    report = Written(tmp_path, columns, (LEXICON, MODEL))
    assert "“model” agrees with “vader”" in report.findings
    for read in (report.text, report.findings, report.tables):
        assert (
            "accura" not in read.replace("Accuracy on the studied posts is unmeasured", "").lower()
        )
    assert report.text.index("leave out the labeler's error") < report.text.index("Of 200 posts")


def test_a_gold_column_that_repeats_a_lexicon_is_exposed_under_any_names(tmp_path):
    rng = np.random.default_rng(0)
    vader = rng.choice(SENTIMENTS, 300)
    gold = noisy(vader, 0.95, rng)
    same = Written(tmp_path / "a", {"gold": gold, "vader.label": vader}, data=LABELLED)
    assert same.metrics["scores"][0]["repeats"] == "vader"
    assert "accuracy of" not in same.text.lower()
    coded = {"gold": [str(SENTIMENTS.index(label)) for label in gold], "vader.label": vader}
    renamed = Written(tmp_path / "b", coded, data=evolve(LABELLED, classes=("0", "1", "2")))
    assert renamed.metrics["scores"] == []
    for report in (same, renamed):
        assert "“verdict” of tweets.csv merely repeat the lexicon “vader”" in report.text


@pytest.mark.parametrize("demonstration", [False, True])
def test_a_model_fitted_on_the_sample_is_marked(tmp_path, demonstration):
    report = Written(tmp_path, {"vader.label": ["neutral"]}, demonstration=demonstration)
    assert ("Demonstration" in report.text) == ("Demonstration" in report.summary) == demonstration


def test_every_row_is_accounted_for_and_only_answers_are_shared_out(tmp_path):
    status = ["ok", "ok", "empty", "not-english", "filtered", "no-answer"]
    report = Written(tmp_path, {"status": status, "vader.label": ["negative"] * 2 + [None] * 4})
    assert report.metrics["rows"] == {"read": 6, "scored": 2} | dict.fromkeys(status[2:], 1)
    assert report.metrics["shares"]["negative"] == pytest.approx(
        {"share": 1, "low": 0.3424, "high": 1}, abs=1e-4
    )
    assert report.table("unanswered").row(0) == ("vader", "no answer", 2, 0.5)


@pytest.mark.parametrize(
    ("count", "share", "words"),
    [
        ("posts", 0.625, "160 posts"),
        ("distinct", 0.4, "100 distinct texts"),
        ("authors", 0.25, "4 authors"),
    ],
)
def test_a_share_says_what_it_counts_and_is_worded_as_tone(tmp_path, count, share, words):
    columns = {
        "vader.label": ["negative"] * 100 + ["positive"] * 60,
        "group": [0] * 61 + list(range(61, 160)),
        "who": ["a"] * 100 + ["b", "c", "d"] * 20,
    }
    data = evolve(PLAIN, columns={"author": "who"})
    report = Written(tmp_path, columns, data=data, report=Report(count=count))
    assert report.metrics["shares"]["negative"]["share"] == pytest.approx(share)
    assert report.findings.startswith(f"- Of {words}")
    assert "in tone" in report.findings
    assert not re.search("support|approv|favou?r|oppos", report.text)


def test_copies_do_not_narrow_an_interval(tmp_path):
    labels = np.random.default_rng(0).choice(SENTIMENTS, 50)
    once = Written(
        tmp_path / "a", {"vader.label": labels, "model.label": labels[::-1]}, (LEXICON, MODEL)
    )
    columns = {
        "vader.label": np.tile(labels, 20),
        "model.label": np.tile(labels[::-1], 20),
        "group": np.tile(np.arange(50), 20),
    }
    copied = Written(tmp_path / "b", columns, (LEXICON, MODEL))
    assert copied.metrics["shares"]["neutral"] == pytest.approx(once.metrics["shares"]["neutral"])
    first, second = (each.metrics["scores"][0]["intervals"]["accuracy"] for each in (once, copied))
    assert first == pytest.approx(second)


def test_a_random_gold_sample_corrects_the_shares_where_it_is_large_enough(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.permuted(np.tile(np.repeat(SENTIMENTS, [5, 3, 2]), (500, 1)), axis=1).ravel()
    vader = np.where(rng.random(5000) < 0.4, "positive", truth)
    columns = {
        "vader.label": vader,
        "gold": np.where(np.arange(5000) // 10 % 12, None, truth).tolist(),
    }
    aspects = np.where(np.arange(5000) % 50, "fares", "seats").tolist()
    data = evolve(LABELLED, random_gold=True, gold_file="labels.xlsx")
    report = Written(tmp_path / "a", columns, data=data, aspects=aspects)
    assert report.metrics["uncorrected_shares"]["negative"]["high"] < 0.35
    for label, cell in report.metrics["shares"].items():
        assert cell["low"] < np.mean(truth == label) < cell["high"]
    assert sum(cell["share"] for cell in report.metrics["shares"].values()) == pytest.approx(1)
    by_aspect = report.table("aspects").filter(label="negative")
    assert by_aspect.select("aspect", "corrected").rows() == [("fares", True), ("seats", False)]
    assert not report.table("changes")["holds"].any()
    assert "leave out the labeler's error" not in report.findings
    assert "labels.xlsx" in report.findings

    chosen = Written(tmp_path / "b", columns, data=LABELLED)
    assert chosen.metrics["shares"] == report.metrics["uncorrected_shares"]


def test_a_planted_change_is_named_and_a_viral_post_is_not(tmp_path):
    rng = np.random.default_rng(0)
    day = rng.integers(0, 61, 3000)
    negative = rng.random(3000) < np.where(day < 31, 0.2, 0.4)
    columns = {
        "vader.label": np.where(negative, "negative", "neutral").tolist() + ["positive"] * 900,
        "date": days([*day, *[40] * 900]),
        "group": [*range(3000), *[3000] * 900],
    }
    counted = Written(tmp_path / "a", columns, report=Report(periods=MONTHS, count="distinct"))
    assert re.search(r"negative rose from 2\d% in “March” to [34]\d% in “April”", counted.findings)
    report = Written(tmp_path / "b", columns, report=Report(periods=MONTHS))
    assert "positive rose" not in report.findings
    april = report.table("periods").filter(period="April").row(0, named=True)
    assert (april["days"], april["dominated_by"]) == (30, "one text")


def test_findings_rarely_name_a_change_where_there_is_none(tmp_path):
    named = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        group = np.repeat(np.arange(800), np.minimum(rng.zipf(2.2, 800), 300))
        columns = {
            "vader.label": rng.choice(SENTIMENTS, 800, p=[0.1, 0.6, 0.3])[group],
            "date": days(rng.integers(0, 61, 800)[group]),
            "brand": rng.choice(list("abc"), len(group)),
            "group": group,
        }
        aspects = rng.choice(list("wxyz"), 800)[group].tolist()
        settings = Report(by=("brand",), periods=MONTHS, every="week", examples=0)
        changes = Written(tmp_path, columns, aspects=aspects, report=settings).table("changes")
        assert len(changes) > 100
        named += changes["holds"].any()
    assert named <= 1


def test_days_begin_in_the_chosen_zone_and_gaps_break_the_line(tmp_path):
    columns = {"vader.label": ["neutral"] * 3, "date": days([0, 1, 5]), "Date": ["x"] * 3}
    report = Written(tmp_path, {"Date": None} | columns, report=Report(timezone="Pacific/Auckland"))
    assert report.table("volume")["time"].to_list() == ["2020-03-02", "2020-03-03", "2020-03-07"]
    assert re.findall(r'"label":"neutral"[^}]*"stretch":(\d)', report.page) == ["1", "1", "2"]


def test_classifiers_are_ranked_and_tuning_is_judged_on_test_rows(tmp_path):
    rng = np.random.default_rng(0)
    gold = rng.choice(SENTIMENTS, 600)
    quality = {"weak": 0.3, "model": 0.8, "model-untuned": 0.5}
    columns = {"gold": gold} | {
        f"{name}.label": noisy(gold, right, rng) for name, right in quality.items()
    }
    model = evolve(MODEL, learnt_from="gold")
    steps = (
        evolve(model, name="weak"),
        model,
        evolve(model, name="model-untuned", untuned_of="model"),
    )
    report = Written(tmp_path, columns, steps, LABELLED)
    ranked = report.table("scores-against-gold")["step"].unique(maintain_order=True)
    assert ranked.to_list() == ["model", "model-untuned", "weak"]
    assert "Of 2 classifiers, “model” comes closest" in report.findings
    assert re.search("Tuning moved the macro F1 of “model”.* clear of chance", report.findings)


def test_emotions_learnt_from_another_file(tmp_path):
    rng = np.random.default_rng(0)
    names = np.array(["anger", "fear", "joy"])
    actual = rng.random((300, 3)) < 0.4
    chance = 0.3 * actual + 0.7 * rng.random((300, 3))
    answers = {"model.label": [names[row].tolist() for row in chance > 0.5]}
    answers |= {f"model.p.{name}": chance[:, at] for at, name in enumerate(names)}
    gold = {"gold": [names[row].tolist() for row in actual]}
    posts_frame(300, answers | gold).write_parquet(tmp_path / "held-out.parquet")
    classes = tuple(names.tolist())
    train = SourceFacts(("emotions.csv",), {"label": classes}, {}, classes, multi=True)
    step = evolve(MODEL, classes=classes, multi=True, learnt_from="gold")
    report = Written(tmp_path, answers, (step,), aspects=["fares"] * 300, train=train)
    (score,) = report.metrics["scores"]
    assert score["file"] == "emotions.csv"
    assert score["micro_f1"] == pytest.approx(
        metrics.f1_score(actual, chance > 0.5, average="micro")
    )
    assert score["cross_entropy"] == pytest.approx(metrics.log_loss(actual.ravel(), chance.ravel()))
    assert "Accuracy on the studied posts is unmeasured" in report.findings
    both = report.table("co-occurrence").filter(pl.col("with") == "joy", label="fear")["posts"]
    assert both.item() == (chance[:, 1:] > 0.5).all(1).sum()
    sizes = report.table("labels-per-post")["posts"]
    assert sizes.to_list() == np.bincount((chance > 0.5).sum(1)).tolist()
    assert "tram was late" in report.table("phrases-by-label")["term"]


def test_aspects_keep_their_own_answers_beside_whole_post_gold(tmp_path):
    aspects = pl.DataFrame(
        {"row": [0, 0], "aspect": ["doctors", "queue"], "vader.label": ["positive", "negative"]}
    )
    columns = {"gold": ["neutral"] * 4, "vader.label": ["neutral"] * 4}
    report = Written(tmp_path, columns, (evolve(LEXICON, towards_aspects=True),), LABELLED, aspects)
    whole = report.table("aspects").filter(share=1).select("aspect", "label")
    assert whole.rows() == [("doctors", "positive"), ("queue", "negative")]
    assert "75% have no aspect" in report.findings


@pytest.mark.parametrize(
    ("columns", "steps", "expected"),
    [
        ({"date": days([0, 1, 2]), "brand": list("aab")}, (), "No step labels them"),
        ({"status": ["empty"] * 3, "vader.label": [None] * 3}, (LEXICON,), "No post has an answer"),
        ({"text": ["!", "?", "😡"], "vader.label": ["neutral"] * 3}, (LEXICON,), "100% (44–100%)"),
        ({"vader.label": ["negative"] * 3, "group": [0] * 3}, (LEXICON,), "100% (21–100%)"),
        (
            {
                "vader.label": pl.Series([], dtype=pl.String),
                "status": pl.Series([], dtype=pl.String),
                "text": pl.Series([], dtype=pl.String),
                "split": pl.Series([], dtype=pl.String),
            },
            (LEXICON,),
            "No post",
        ),
    ],
)
def test_too_little_to_work_with_gives_what_is_possible(tmp_path, columns, steps, expected):
    aspects = ["fares"] * len(next(iter(columns.values())))
    settings = Report(by=("brand",), periods=MONTHS, count="authors")
    report = Written(tmp_path / "odd [1] a=b", columns, steps, aspects=aspects, report=settings)
    assert expected in report.findings


def test_the_page_does_not_grow_and_repeats_byte_for_byte(tmp_path):
    def written(name, size):
        rng = np.random.default_rng(0)
        columns = {
            "vader.label": rng.choice(SENTIMENTS, size),
            "date": days(rng.integers(0, 20, size)),
        }
        aspects = [f"aspect {number}" for number in rng.zipf(1.3, size)]
        return Written(tmp_path / name, columns, aspects=aspects)

    small, again, large = written("a", 5000), written("b", 5000), written("c", 50_000)
    assert (small.page, small.tables, small.metrics) == (again.page, again.tables, again.metrics)
    assert len(large.page) < len(small.page) + 40_000
    assert large.table("aspects").filter(label="neutral")["posts"].sum() == 50_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ann_b: hi.@bob, ＠cy", "RT @user: hi.@user, @user"),
        ("ask @ann.bsky.social or @bob@example.org", "ask @user or @user"),
        ("mail ann.b+x@example.co.in now", "mail [e-mail] now"),
        ("u/annb at twitter.com/annb/status/1 https://t.co/x", "@user at [link] [link]"),
        ("open @ 5, and/or menu/list\x1b[2J", "open @ 5, and/or menu/list [2J"),
    ],
)
def test_handles_are_masked_however_they_are_written(text, expected):
    assert scrub(text) == scrub(expected) == expected


def test_columns_of_people_are_told_from_columns_about_people():
    assert all(map(names_people, ["screenName", "replyToSN", "user.name", "in_reply_to_user_id"]))
    assert not any(map(names_people, ["brand", "user_location", "user_verified", "authority"]))


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    attack = "</script><img src=x onerror=document.title='broken'>"
    texts = [f"{attack} @secret_a", "=1+1 mail secret_b@example.org", "+cmd twitter.com/secret_c/1"]
    labels = ("<b>for</b>", "-against", "constructor")
    rng = np.random.default_rng(0)
    columns = {
        "text": rng.choice(texts, 600),
        "gold": rng.choice(labels, 600),
        "model.label": rng.choice(labels, 600),
        "model.score": rng.uniform(-1, 1, 600),
        "date": days(rng.integers(0, 61, 600)),
        "writer": rng.choice(["secret_d", "secret_e"], 600),
        "brand": rng.choice(["@secret_f", "@secret_g", "=SUM(1)", "it's", "__proto__"], 600),
    }
    chart = {
        "mark": "bar",
        "encoding": {"x": {"field": "word"}, "y": {"field": "n", "type": "quantitative"}},
    }
    rows = [{"word": "@secret_h", "n": float("nan")}, {"word": attack, "n": 2}]
    pieces = (Note(f"{attack} @secret_i"), Exhibit("../words", attack, rows, chart))
    steps = (
        StepFacts("topics", "extractor", "lda", 1, pieces),
        evolve(MODEL, classes=labels, learnt_from="gold"),
    )
    data = evolve(LABELLED, columns={"author": "writer"}, classes=labels)
    aspects = rng.choice([attack, "@secret_j", "toString"], 600).tolist()
    settings = Report(by=("writer", "brand"), periods=MONTHS, every="week")
    return Written(tmp_path_factory.mktemp("run"), columns, steps, data, aspects, report=settings)


def test_no_handle_reaches_the_page_the_tables_or_the_terminal(hostile):
    assert "secret_" not in hostile.page + hostile.tables + hostile.summary
    assert hostile.table("by-writer")["group"].unique().sort().to_list() == ["author 1", "author 2"]
    assert hostile.table("by-brand")["group"].n_unique() == 5


def test_no_table_cell_is_a_formula(hostile):
    cells = [cell for row in csv.reader(hostile.tables.splitlines()) for cell in row]
    assert "'=SUM(1)" in cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)]


def test_in_a_browser_posts_stay_text_every_chart_draws_and_nothing_is_fetched(hostile):
    address = (hostile.folder / "report.html").as_uri()
    requests, errors = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda line: errors.append(line.text))
        page.goto(address)
        page.locator(".chart:not([data-state])").first.wait_for(state="detached", timeout=90_000)
        charts = page.locator(".chart").count()
        assert page.locator(".chart:has(svg .role-mark > *)").count() == charts > 12
        assert page.locator("img, main b").count() == 0
        assert page.title() == "trial: tweets.csv"
        assert page.locator("blockquote", has_text="</script><img").count() > 0
    assert (requests, errors) == ([address], [])
