"""Reading and repair, beside pandas with ftfy; or what is found in each real file."""

import gzip
from pathlib import Path

import ftfy
import pandas as pd
from running import arguments, head, read, row, scratch, timed

from engine.planning.blocks import Data
from engine.reading import open_posts
from engine.reading.language import is_english

RAW = {"covid-vaccine": "utf-8", "demonetization": "cp1252", "lockdown-1": "utf-8"}
COPIES = 10


def ours(path):
    seconds, rows = timed(lambda: sum(map(len, open_posts(Data(path=(path,))).batches())))
    return round(rows / seconds)


def peer(path, encoding):
    """Told the encoding and the column, and spared the dates."""

    def repaired():
        frame = pd.read_csv(path, encoding=encoding, encoding_errors="replace", dtype=str)
        return frame.rename(columns=str.lower)["text"].fillna("").map(ftfy.fix_text)

    seconds, texts = timed(repaired)
    return round(len(texts) / seconds)


def speed(data):
    head("File", "Tweets/s", f"File x {COPIES}", "pandas + ftfy")
    for name, encoding in RAW.items():
        path = data / "raw" / f"{name}.csv.gz"
        header, rows = gzip.decompress(path.read_bytes()).split(b"\n", 1)
        with scratch() as folder:
            large = Path(folder) / "large.csv.gz"
            large.write_bytes(gzip.compress(header + b"\n" + rows * COPIES, compresslevel=1))
            ours(path)  # Neither side is timed on its imports.
            row(name, ours(path), ours(large), peer(path, encoding))


def files(data):
    head("File", "Rows", "Empty", "Unreadable", "Not English", "With a place", "Dates")
    for path in [*sorted(data.glob("raw/*")), *sorted(data.glob("exports/*"))]:
        posts = read(path)
        lost = ((posts["status"] == status).sum() for status in ("empty", "unreadable"))
        foreign = int((~is_english(posts["repaired"].drop_nulls().to_list())).sum())
        days = posts["date"].dt.date()
        span = f"{days.min()} to {days.max()}"
        row(path.name, len(posts), *lost, foreign, posts["_place"].count(), span)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, files)}
    given = arguments(__doc__, parts)
    parts[given.part](given.data)
