"""From a drawn sample, through a spreadsheet, to corrected shares; and comparing runs."""

import json

import numpy as np
import openpyxl
import polars as pl
import pytest
from sklearn import metrics

import engine
from engine import EngineError

from .running import LINEAR, SAMPLE, VADER, command, run

TRUTH = pl.read_csv(SAMPLE, infer_schema=False)["label"]
POSTS = pl.read_csv(SAMPLE, infer_schema=False).select("text", "date")
STEPS = [LINEAR[0], {"extractor": "lda", "topics": 3}, LINEAR[1], VADER, LINEAR[2]]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return run(tmp_path_factory.mktemp("first") / "run", POSTS, *STEPS)


def labelled(finished, file, size=200, **options):
    finished.sample(file, size, **options)
    sheet = pl.read_csv(file, infer_schema_length=None)
    return sheet.with_columns(label=TRUTH.gather(sheet["row"]))


def with_gold(tmp_path, sheet, *steps, **blocks):
    sheet.write_csv(tmp_path / "gold.csv")
    settings = {"data.gold": tmp_path / "gold.csv"}
    return run(tmp_path / "second", POSTS, *(steps or [VADER]), set=settings, **blocks)


def test_a_sample_hides_the_answer_and_never_overwrites_labels(first, tmp_path):
    words = (
        "sample",
        first.folder,
        "-n",
        50,
        "--labels",
        "for,against",
        "--out",
        tmp_path / "s.xlsx",
    )
    assert command(*words).returncode == 0
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    head, *rows = book["sample"].values
    assert head == ("row", "text", "label") and {row[2] for row in rows} == {None}
    assert [row[1] for row in rows] == first.posts["repaired"].gather(
        [r[0] for r in rows]
    ).to_list()
    assert len({row[0] for row in rows}) == 50
    assert str(book["sample"].data_validations.dataValidation[0].sqref) == "C2:C51"
    assert list(book["choices"].values) == [("for",), ("against",)]
    assert "may hold labels" in command(*words).stderr


def test_a_resaved_sheet_with_slips_gives_the_same_labels(first, tmp_path, capsys):
    sheet = labelled(first, tmp_path / "drawn.csv")
    slips = {"negative": "Negtive", "neutral": " NEUTRAL", "positive": "pos"}
    at = pl.int_range(pl.len())
    typed = sheet.with_columns(
        label=pl.when(at < 12).then(pl.col("label").replace(slips))
        .when(at == 12).then(None)
        .when(at == 13).then(pl.lit("?"))
        .otherwise("label"),
        text=pl.when(at == 14).then(pl.lit("some other post")).otherwise("text"),
    ).sort("text").rename(str.title)  # fmt: skip
    (tmp_path / "gold.csv").write_bytes(typed.write_csv(separator=";").encode("cp1252", "replace"))
    second = run(tmp_path / "run", POSTS, VADER, set={"data.gold": tmp_path / "gold.csv"})
    expected = sheet.filter(~at.is_between(12, 14)).select("row", "label").sort("row")
    assert second.posts.drop_nulls("gold").select("row", "gold").rows() == expected.rows()
    said = capsys.readouterr().err
    assert f"not that of the post in that row: row {sheet['row'][14]}." in said
    assert (
        f"unclear ('?'): row {sheet['row'][13]}." in said and "1 of 200 rows have no label" in said
    )


def test_the_users_own_labels_survive_slips_and_a_workbook(first, tmp_path):
    first.sample(tmp_path / "gold.xlsx", 120, labels=["agree", "disagree"])
    book = openpyxl.load_workbook(tmp_path / "gold.xlsx")
    for at, label in enumerate(["agere"] + ["disagree"] * 9 + ["agree"] * 110, 2):
        book["sample"].cell(at, 3, label)
    book.save(tmp_path / "gold.xlsx")
    second = run(tmp_path / "run", POSTS, VADER, *LINEAR, set={"data.gold": tmp_path / "gold.xlsx"})
    assert dict(second.posts["gold"].drop_nulls().value_counts().rows()) == {
        "agree": 111,
        "disagree": 9,
    }
    assert set(second.metrics["shares"]) == {"agree", "disagree"}


def test_a_sheet_from_other_data_is_refused(first, tmp_path):
    sheet = labelled(first, tmp_path / "drawn.csv")
    with pytest.raises(EngineError, match="most of its rows"):
        with_gold(tmp_path, sheet.with_columns(pl.col("row").sort()))
    with pytest.raises(EngineError, match="has a label yet"):
        with_gold(tmp_path, sheet.with_columns(label=None))


def test_the_first_rows_of_a_file_correct_nothing(first, tmp_path):
    sheet = labelled(first, tmp_path / "drawn.csv").sort("row").head(100)
    second = with_gold(tmp_path, sheet)
    assert not second.metrics["shares_of"]["corrected"] and "bunch together" in second.summary


def test_the_same_labels_train_test_and_correct(first, tmp_path):
    second = with_gold(tmp_path, labelled(first, tmp_path / "drawn.csv", 300), *STEPS)
    assert second.posts["lda.topic"].equals(first.posts["lda.topic"])
    assert second.metrics["shares_of"]["corrected"] and "leave out" not in second.summary
    for label, share in second.metrics["shares"].items():
        assert share["low"] < (label == TRUTH).mean() < share["high"]
    score = next(s for s in second.metrics["scores"] if s["step"] == "logistic-regression")
    assert (score["against"], score["n"], score["file"]) == ("gold", 300, "gold.csv")
    saved = json.loads((second.folder / "model" / "manifest.json").read_text())["steps"][-1]
    assert (saved["teacher"], saved["step"]["warm_up"]) == ("gold", "vader")


def test_a_labelled_post_is_never_scored_by_a_model_that_learnt_its_label(first, tmp_path):
    sheet = labelled(first, tmp_path / "drawn.csv", 300)
    noise = sheet.with_columns(pl.col("label").shuffle(0))
    second = with_gold(tmp_path, noise, *LINEAR[:2], LINEAR[2] | {"c": 1000})
    assert second.metrics["scores"][0]["accuracy"] < 0.45
    assert (second.predict(noise["text"].to_list())["sentiment"] == noise["label"]).mean() > 0.7


def test_labels_for_aspects_test_and_correct_the_aspects(first, tmp_path):
    sheet = labelled(first, tmp_path / "drawn.csv", 300, aspects=True)
    assert sheet.columns == ["row", "text", "aspect", "label"]
    second = with_gold(tmp_path, sheet, *STEPS)
    assert second.aspects["gold"].count() == 300 and second.posts["gold"].count() == 0
    assert pl.read_csv(second.folder / "tables" / "aspects.csv")["corrected"].all()
    assert not second.metrics["shares_of"]["corrected"]
    assert (
        max(score["n"] for score in second.metrics["scores"] if score["against"] == "gold") == 300
    )


def test_compare_ranks_runs_and_sums_up_seeds(tmp_path, posts):
    forest = {"steps": [*LINEAR[:2], {"classifier": "random-forest"}]}
    forests = engine.run_seeds(forest, range(3), posts, out=tmp_path / "forests")
    lexicon = run(tmp_path / "vader", posts, VADER)
    table = engine.compare([tmp_path / "forests", tmp_path / "vader"], "accuracy")

    def accuracy(finished):
        rows = finished.posts.filter(split="test").drop_nulls("gold")
        return metrics.accuracy_score(rows["gold"], rows["sentiment"].fill_null("none"))

    seeds, single = (table.filter(runs=runs).row(0, named=True) for runs in (3, 1))
    assert seeds["score"] == pytest.approx(np.mean([accuracy(each) for each in forests]))
    assert seeds["spread"] == pytest.approx(np.std([accuracy(each) for each in forests], ddof=1))
    assert single["score"] == pytest.approx(accuracy(lexicon))
    best, other = table.rows(named=True)
    assert other["difference_low"] < other["score"] - best["score"] < other["difference_high"]
    shown = command(
        "compare", tmp_path / "forests", lexicon.folder, "--out", tmp_path / "ranks.csv"
    )
    assert "Against the best" in shown.stdout and len(pl.read_csv(tmp_path / "ranks.csv")) == 2


def test_compare_refuses_runs_whose_test_rows_differ(tmp_path, posts):
    runs = [run(tmp_path / str(n), posts, VADER, split={"seed": n}).folder for n in (0, 1)]
    with pytest.raises(EngineError, match="test rows differ"):
        engine.compare(runs)


def test_a_correction_holds_for_posts_that_only_the_second_model_answers(tmp_path):
    foreign = [f"सेवा बहुत खराब है {n}" for n in range(400)]
    data = pl.DataFrame({"text": [*POSTS["text"].head(600), *foreign]})
    truth = pl.concat([TRUTH.head(600), pl.Series(["negative"] * 400)])
    run(tmp_path / "run", data, VADER).sample(tmp_path / "drawn.csv")
    sheet = pl.read_csv(tmp_path / "drawn.csv")
    sheet.with_columns(label=truth.gather(sheet["row"])).write_csv(tmp_path / "gold.csv")
    second = run(tmp_path / "run", data, *LINEAR, set={"data.gold": tmp_path / "gold.csv"})
    share = second.metrics["shares"]["negative"]
    assert second.metrics["shares_of"]["corrected"]
    assert share["low"] < (truth == "negative").mean() < share["high"]


def test_labels_that_differ_by_a_mark_are_classes_and_skip_is_none(first, tmp_path):
    sheet = labelled(first, tmp_path / "drawn.csv", 100)
    typed = ["4 stars"] * 70 + ["2 stars"] * 3 + ["1 star"] * 20 + ["skip"] * 7
    gold = (
        with_gold(tmp_path, sheet.with_columns(label=pl.Series(typed))).posts["gold"].drop_nulls()
    )
    assert dict(gold.value_counts().rows()) == {"4 stars": 70, "2 stars": 3, "1 star": 20}


def test_labels_that_a_model_learnt_do_not_correct_its_later_report(first, tmp_path):
    second = with_gold(tmp_path, labelled(first, tmp_path / "drawn.csv", 100), *LINEAR)
    third = second.report(POSTS, tmp_path / "next", set={"data.gold": tmp_path / "gold.csv"})
    assert second.metrics["shares_of"]["corrected"] and not third.metrics["shares_of"]["corrected"]


def test_a_viral_post_is_labelled_once_and_its_label_counts_for_every_copy(tmp_path):
    viral = "RT @news: the ministry says that everything is just wonderful"
    days = [f"2020-0{month}-10" for month in (3, 4)]
    data = pl.DataFrame({"text": [*POSTS["text"].head(800), *[viral] * 800], "date": days * 800})
    truth = pl.concat([TRUTH.head(800), pl.Series(["negative"] * 800)])
    run(tmp_path / "run", data, VADER).sample(tmp_path / "drawn.csv", 200)
    sheet = pl.read_csv(tmp_path / "drawn.csv")
    assert sheet["text"].n_unique() == 200 and viral in sheet["text"]
    sheet.with_columns(label=truth.gather(sheet["row"])).write_csv(tmp_path / "gold.csv")
    settings = {"data.gold": tmp_path / "gold.csv", "report.every": "month"}
    second = run(tmp_path / "run", data, VADER, set=settings)
    expected = (truth == "negative").mean()
    assert second.metrics["uncorrected_shares"]["negative"]["share"] < expected - 0.4
    assert second.metrics["shares"]["negative"]["share"] == pytest.approx(expected, abs=0.04)
    months = pl.read_csv(second.folder / "tables" / "time.csv").filter(label="negative")
    assert months["corrected"].all()
    by_month = [(truth.gather_every(2, month) == "negative").mean() for month in (0, 1)]
    assert months["share"].to_list() == pytest.approx(by_month, abs=0.08)  # The SD is 0.022.


def test_one_sheet_grows_to_correct_both_posts_and_aspects(tmp_path):
    steps = {"extractor": "aspects"}, VADER
    drawn = labelled(run(tmp_path / "first", POSTS, *steps), tmp_path / "drawn.csv", 100)
    second = with_gold(tmp_path, drawn, *steps)
    assert "engine sample --aspects" in " ".join(second.summary.split())
    assert second.sample(tmp_path / "more.csv", 400, aspects=True) == 400
    sheet = pl.read_csv(tmp_path / "more.csv", infer_schema_length=None)
    assert sheet.head(100).select("row", "label").rows() == sorted(drawn["row", "label"].rows())
    assert sheet.tail(400)["aspect"].is_not_null().all() and sheet["label"].count() == 100
    third = with_gold(tmp_path, sheet.with_columns(label=TRUTH.gather(sheet["row"])), *steps)
    assert third.metrics["shares_of"]["corrected"] and "leave out" not in third.summary
    assert pl.read_csv(third.folder / "tables" / "aspects.csv")["corrected"].any()
    assert {score["rows"] for score in third.metrics["scores"]} == {"data", "aspects"}
    third.sample(tmp_path / "last.csv", 50)
    posts = pl.read_csv(tmp_path / "last.csv", infer_schema_length=None)
    assert posts.filter(pl.col("aspect").is_null())["row"].n_unique() == 150


def test_a_sheet_with_a_column_for_each_emotion_corrects_their_shares(tmp_path):
    emotions = ["anger", "fear", "joy"]
    sample = pl.read_csv(SAMPLE).select("text", *emotions)
    teaching, truth = sample.head(300), sample.slice(300)
    finished = run(tmp_path / "run", truth.select("text"), *LINEAR, train=teaching)
    finished.sample(tmp_path / "drawn.csv")
    sheet = pl.read_csv(tmp_path / "drawn.csv")
    assert sheet.columns == ["row", "text", *emotions, "(none of these)"]
    ticks = truth[sheet["row"]].select(
        pl.when(pl.col(emotions) == 1).then(pl.lit("✓")).name.keep(),
        pl.when(pl.sum_horizontal(emotions) == 0).then(1).alias("(none of these)"),
    )
    sheet.with_columns(*ticks, remark=pl.lit("seen")).write_csv(tmp_path / "gold.csv")
    for train in teaching, None:
        settings = {"data.gold": tmp_path / "gold.csv"}
        second = run(tmp_path / "run", truth.select("text"), *LINEAR, train=train, set=settings)
        assert second.metrics["shares_of"]["corrected"] and second.posts["gold"].count() == 300
        assert list(second.metrics["shares"]) == emotions
        for label, share in second.metrics["shares"].items():
            assert share["low"] < truth[label].mean() < share["high"]
    second.sample(tmp_path / "more.csv", 10)
    more = pl.read_csv(tmp_path / "more.csv")
    assert more[emotions].sum().row(0) == truth[sheet["row"]][emotions].sum().row(0)


def test_an_unknown_tick_is_refused_and_a_label_with_no_column_is_not_corrected(tmp_path):
    sample = pl.read_csv(SAMPLE).select("text", "anger", "fear", "joy").with_row_index("row")
    sheet = sample.gather_every(12).with_columns(pl.lit(0).alias("(none of these)"))
    given = {"train": sample.tail(99), "set": {"data.gold": tmp_path / "g.csv"}}
    sheet.with_columns(joy=pl.lit("ja")).write_csv(tmp_path / "g.csv")
    with pytest.raises(EngineError, match="gold: the column 'joy' holds 'ja'"):
        run(tmp_path / "run", POSTS, *LINEAR, **given)
    sheet.select(pl.exclude("joy"), "joy").write_csv(tmp_path / "g.csv")
    with pytest.raises(EngineError, match="'joy' has ticks but stands right"):
        run(tmp_path / "run", POSTS, *LINEAR, **given)
    sheet.drop("joy").write_csv(tmp_path / "g.csv")
    assert not run(tmp_path / "run", POSTS, *LINEAR, **given).metrics["shares_of"]["corrected"]


@pytest.mark.parametrize(
    "typed",
    [
        ["yes"] * 30 + ["no"] * 30 + ["unsure"] * 40,
        ["joy"] * 48 + ["anger"] * 48 + ["danger"] * 4,
        ["Pos"] * 48 + ["Neg"] * 48 + ["mixed"] * 4,
    ],
)
def test_offered_labels_are_classes_and_stay_in_the_next_sheet(first, tmp_path, typed):
    first.sample(file := tmp_path / "gold.xlsx", 100, labels=sorted(set(typed)))
    book = openpyxl.load_workbook(file)
    for at, label in enumerate(typed, 2):
        book["sample"].cell(at, 3, label)
    book.save(file)
    second = run(tmp_path / "run", POSTS, VADER, set={"data.gold": file})
    counts = second.posts["gold"].drop_nulls().value_counts()["count"]
    assert sorted(counts) == sorted(map(typed.count, set(typed)))
    for name, labels in ("same", sorted(set(typed))), ("default", ()):
        second.sample(tmp_path / f"{name}.csv", 10, labels=labels)
        assert pl.read_csv(tmp_path / f"{name}.csv")["label"].count() == 100


def test_a_sheet_for_another_question_says_that_it_starts_afresh(first, tmp_path, capsys):
    second = with_gold(tmp_path, labelled(first, tmp_path / "drawn.csv", 50))
    second.sample(tmp_path / "stance.csv", 10, labels=["for", "against"])
    assert "50 labels that the run took from gold.csv are not in" in capsys.readouterr().err
    assert len(pl.read_csv(tmp_path / "stance.csv")) == 10


def test_a_few_labels_of_topics_do_not_displace_many_of_posts(first, tmp_path):
    second = with_gold(tmp_path, labelled(first, tmp_path / "drawn.csv", 300), *STEPS)
    third = with_gold(tmp_path, labelled(second, tmp_path / "more.csv", 40, aspects=True), *STEPS)
    assert pl.read_csv(third.folder / "tables" / "aspects.csv")["corrected"].all()
