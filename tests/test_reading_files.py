"""Formats, encodings, compression and damaged rows."""

import csv
import gzip
import io
import json
import random
import zipfile

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import EngineError
from engine.planning.blocks import Data
from engine.reading import json_values, open_posts, source
from engine.reading.files import zstd

CLEAN = 'id,text\n1,"good, very"\n2,bad\n'


def read(*paths, frame=None, **options):
    posts = open_posts(Data(path=paths, **options), frame=frame)
    return pl.concat(posts.batches()), posts.facts


@pytest.fixture
def saved(tmp_path):
    def save(content, name="posts.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    ("name", "layout"),
    [("a.csv", "id,text\n1,%s\n"), ("a.txt", "%s\n"), ("a.json", '[{"text": "%s"}]')],
)
def test_encodings_read_alike(saved, encoding, name, layout):
    posts, _ = read(saved((layout % "I don’t like the café").encode(encoding), name))
    assert posts["text"].to_list() == ["I don’t like the café"]
    assert posts["repaired"].to_list() == ["I don't like the café"]


def test_a_late_line_in_another_encoding_spoils_nothing(saved):
    content = ("text\n" + "café\n" * 20_000).encode() + "café\n".encode("cp1252")
    assert read(saved(content))[0]["text"].to_list() == ["café"] * 20_001


@pytest.mark.parametrize(
    "content",
    [
        "id;text\n1;good, very\n2;bad\n",
        "id\ttext\n1\tgood, very\n2\tbad\n",
        "id|text\n1|good, very\n2|bad",
        "sep=;\nid;text\n1;good, very\n2;bad\n",
        'id, text\n1, "good, very"\n2, bad\n',
        "Tram survey\n" + CLEAN,
        "Tram survey,\n,\n" + CLEAN,
        "Tweets\n" + CLEAN,
        "Exported by,Sam\n\n" + CLEAN,
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("2,", "id,text\n2,"),
    ],
)
def test_untidy_tables_read_as_the_clean_one(saved, content):
    posts, _ = read(saved(content))
    assert posts.select("id", "text").rows() == [("1", "good, very"), ("2", "bad")]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('1,my 5" screen\n2,ok\n3,a 7" one\n4,end', ['my 5" screen', "ok", 'a 7" one', "end"]),
        ('1,"open\n2,ok\n3,"a, b"\n4,end', ['"open', "ok", "a, b", "end"]),
        ('1,"Great" day\n2,ok', ['"Great" day', "ok"]),
        ('1,"say \\"hi\\",\nplease"\n2,ok', ['say "hi",\nplease', "ok"]),
        ('1,"ends in \\"\n2,ok', ["ends in \\", "ok"]),
    ],
)
def test_stray_quotes_swallow_no_rows(saved, content, texts):
    assert read(saved(f"id,text\n{content}\n"))[0]["text"].to_list() == texts


def test_one_column_keeps_its_commas(saved):
    posts, _ = read(saved('text\nlate, again\nGreat, post\nwait,\n"a, b"\n'))
    assert posts["text"].to_list() == ["late, again", "Great, post", "wait,", "a, b"]


def test_plain_text_is_a_post_a_line_unless_it_has_a_header(saved):
    lines = ["Nice, tweet", "so late", '"quoted" words', "post"]
    assert read(saved("\n".join(lines), "a.txt"))[0]["text"].to_list() == lines
    assert read(saved("id\ttext\n1\thi\n".encode("utf-16"), "b.txt"))[0]["text"].to_list() == ["hi"]


def test_a_file_without_a_header_is_read_by_column_number(saved):
    path = saved('"0","17","so late, again"\n"4","18","post"\n')
    with pytest.raises(EngineError, match="column_1"):
        read(path)
    posts, _ = read(path, text="column_3", label="column_1")
    assert posts.select("text", "gold").rows() == [("so late, again", "0"), ("post", "4")]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", 'id,text\n1,"a\n"\n2,b,c\n3\n4,d\n', [4, 5]),
        ("a.jsonl", '{"text": "a"}\n{"text": "b\n{"te\n{"text": "d"}\n', [2, 3]),
        ("a.json", '[\n {"text": "a"},\n {"text": b},\n {"text"},\n {"text": "d"}\n]', [3, 4]),
    ],
)
def test_broken_rows_are_counted_and_named_by_line(saved, name, content, lines):
    posts, facts = read(saved(content, name))
    assert posts["status"].to_list() == ["ok", "unreadable", "unreadable", "ok"]
    assert posts["repaired"].to_list() == ["a", None, None, "d"]
    assert all(f"{name} line {line} " in facts.notes[0] for line in lines)


def test_an_array_cut_short_keeps_its_whole_items(saved):
    posts, _ = read(saved('[{"text": "a"}, {"text": "b"}, {"text": "c', "a.json"))
    assert posts["status"].to_list() == ["ok", "ok", "unreadable"]


def test_ids_are_text(saved):
    ids = ["1234567890123456789", "1.23457E+18", ""]
    assert read(saved("id,text\n" + "".join(f"{i},a\n" for i in ids)))[0]["id"].to_list() == ids
    huge = saved('{"id": 123456789012345678901234567, "text": "a"}', "a.jsonl")
    assert read(huge)[0]["id"].to_list() == ["123456789012345678901234567"]
    assert read(frame=pl.DataFrame({"id": [int(ids[0])], "text": "a"}))[0]["id"][0] == ids[0]


def test_na_is_a_word_and_a_bare_link_is_empty(saved):
    texts = ["NA", "null", ":(", "", " ", "https://t.co/x", "@a @b", "[deleted]", "x" * 200_000]
    posts, _ = read(saved("id,text\n" + "".join(f"1,{text}\n" for text in texts)))
    assert posts["status"].to_list() == ["ok"] * 3 + ["empty"] * 5 + ["too-long"]
    assert posts["text"].to_list() == texts
    assert posts["repaired"].count() == 3


def test_half_an_emoji_is_replaced(saved):
    posts, _ = read(saved(r'{"text": "love it \ud83d", "n\ud83d": "\ud83d"}', "a.jsonl"))
    assert posts.select("repaired", "status").row(0) == ("love it \ufffd", "ok")


def zipped(content, name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"export/{name}", content)
        archive.writestr(f"__MACOSX/._{name}", b"\0\5")
        archive.writestr("README.txt", "About these posts")
    return packed.getvalue()


def written(texts, ending):
    frame = pl.DataFrame({"id": map(str, range(len(texts))), "text": texts})
    if ending in ("csv", "tsv"):
        out = io.StringIO()
        csv.writer(out, delimiter=",\t"[ending == "tsv"]).writerows([frame.columns, *frame.rows()])
        return out.getvalue().encode()
    if ending == "json":
        return json.dumps(frame.to_dicts(), indent=1).encode()
    out = io.BytesIO()
    {"jsonl": frame.write_ndjson, "parquet": frame.write_parquet, "xlsx": frame.write_excel}[
        ending
    ](out)
    return out.getvalue()


PACKINGS = {
    "": lambda content, name: content,
    ".gz": lambda content, name: gzip.compress(content),
    ".zst": lambda content, name: zstd.compress(content),
    ".zip": zipped,
}
AWKWARD = st.sampled_from([*",;\t|\"'\\\n\r {}[]", "text", "é", "😍", "\u2028", "\x85", "NA"])
TEXTS = st.lists(AWKWARD | st.characters(codec="utf-8", min_codepoint=32), min_size=1).map("".join)


@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(texts=st.lists(TEXTS, min_size=1, max_size=12), packing=st.sampled_from(list(PACKINGS)))
def test_any_text_survives_every_format(tmp_path_factory, ending, texts, packing):
    if ending == "xlsx":  # The writer would make formulas and blanks of some.
        texts = [f"a{text}" for text in texts]
    path = tmp_path_factory.mktemp("any") / f"posts.{ending}{packing}"
    path.write_bytes(PACKINGS[packing](written(texts, ending), f"posts.{ending}"))
    assert read(path)[0]["text"].to_list() == texts


@pytest.mark.parametrize("seed", range(3))
def test_every_row_is_accounted_for_across_batches(saved, monkeypatch, seed):
    monkeypatch.setattr(source, "BATCH_ROWS", 64)
    kinds = {"ok": '%d,"a\nb",x', "empty": "%d, ,x", "unreadable": '%d,"a'}
    statuses = random.Random(seed).choices(list(kinds), k=200)
    lines = [kinds[status] % row for row, status in enumerate(statuses)]
    batches = list(open_posts(Data(path=(saved("\n".join(["id,text,n", *lines])),))).batches())
    assert list(map(len, batches)) == [64, 64, 64, 8]
    assert pl.concat(batches).select("row", "status").rows() == list(enumerate(statuses))


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_is_read_piece_by_piece(saved, monkeypatch, indent):
    monkeypatch.setattr(json_values, "_PIECE", 37)
    records = [{"text": "é😍 ]" * (n % 20 + 1), "seen": True} for n in range(60)]
    path = saved(json.dumps(records, indent=indent, ensure_ascii=False), "a.json")
    assert read(path)[0]["text"].to_list() == [record["text"] for record in records]


def test_several_files_with_differing_columns_make_one_table(saved, tmp_path):
    first = saved("Tweet,user,likes\na,ann,3\n", "1.csv")
    saved('{"body": "b", "author": "bo", "city": "Pune"}', "2.jsonl")
    pl.DataFrame({"text": ["c"], "likes": [5]}).write_parquet(tmp_path / "3.parquet")
    posts, facts = read(tmp_path / "*", first)
    assert facts.files == ("1.csv", "2.jsonl", "3.parquet")
    assert posts.select("row", "text", "user", "likes", "_place").rows() == [
        (0, "a", "ann", "3", None),
        (1, "b", "bo", None, "Pune"),
        (2, "c", None, "5", None),
    ]


def test_a_spreadsheet_is_read_from_the_sheet_with_posts(tmp_path):
    when = pd.Timestamp("2024-03-04 10:30")
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"about": ["A survey"]}).to_excel(book, sheet_name="Cover", index=False)
        posts = pd.DataFrame({"Text": ["a", 5], "Date": when, "label": [1, 0]})
        posts.to_excel(book, sheet_name="Posts", startrow=2, index=False)
        book.sheets["Posts"].write(0, 0, "Tram survey")
    posts, _ = read(tmp_path / "a.xlsx")
    assert posts.select("text", "gold").rows() == [("a", "1"), ("5", "0")]
    assert posts["date"][0] == when.tz_localize("UTC")


def test_frames_keep_their_types_and_may_mix_them():
    when = pd.Timestamp("2024-03-04 10:30", tz="Asia/Kolkata")
    frame = pd.DataFrame({"text": ["a", None, 3], "label": [1, None, 0], "n": 2, "date": when})
    posts, _ = read(frame=frame)
    assert posts.select("text", "gold", "n").rows() == [
        ("a", "1", 2),
        (None, None, 2),
        ("3", "0", 2),
    ]
    assert posts["date"].to_list() == [when] * 3
    nested = pl.DataFrame({"post": [{"text": "a", "tags": ["x"]}]})
    assert read(frame=nested)[0].select("text", "post.tags").row(0) == ("a", ["x"])


@pytest.mark.parametrize(
    ("content", "name"), [("", "a.csv"), ("text,date,aspect,label\n", "a.csv"), ("[]", "a.json")]
)
def test_no_rows_give_an_empty_table(saved, content, name):
    posts, _ = read(saved(content, name))
    assert posts.is_empty()
    assert posts.schema["date"] == pl.Datetime("us", "UTC")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(CLEAN.encode() * 99)[:-20], "cannot be read"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 and no more", "as a spreadsheet"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not text"),
    ],
)
def test_a_damaged_file_gets_a_message(saved, content, cause):
    with pytest.raises(EngineError, match=f"posts.csv.*{cause}"):
        read(saved(content))


def test_a_missing_file_or_a_folder_gets_a_message(tmp_path):
    with pytest.raises(EngineError, match="no file"):
        read(tmp_path / "gone" / "*.csv")
    with pytest.raises(EngineError, match="is a folder"):
        read(tmp_path)
