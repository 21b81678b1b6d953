"""Reading and repair, beside pandas with ftfy; or what is found in each real file.

python benchmarks/reading.py DATA speed [COPIES]
python benchmarks/reading.py DATA files
"""

import gzip
import sys
import tempfile
import time
from pathlib import Path

import ftfy
import pandas as pd
import polars as pl

from engine.planning.blocks import Data
from engine.reading import open_posts
from engine.reading.language import is_english

RAW = {"covid-vaccine": "utf-8", "demonetization": "cp1252", "lockdown-1": "utf-8"}


def ours(path: Path) -> float:
    start = time.perf_counter()
    rows = sum(map(len, open_posts(Data(path=(path,))).batches()))
    return rows / (time.perf_counter() - start)


def peer(path: Path, encoding: str) -> float:
    """Told the encoding and the column, and spared the dates."""
    start = time.perf_counter()
    frame = pd.read_csv(path, encoding=encoding, encoding_errors="replace", dtype=str)
    texts = frame.rename(columns=str.lower)["text"].fillna("").map(ftfy.fix_text)
    return len(texts) / (time.perf_counter() - start)


def speed(data: Path, copies: int) -> None:
    print(f"| File | Tweets/s | File x {copies} | pandas + ftfy |\n|---|---|---|---|")
    for name, encoding in RAW.items():
        path = data / "raw" / f"{name}.csv.gz"
        header, rows = gzip.decompress(path.read_bytes()).split(b"\n", 1)
        with tempfile.TemporaryDirectory() as folder:
            large = Path(folder) / "large.csv.gz"
            large.write_bytes(gzip.compress(header + b"\n" + rows * copies, compresslevel=1))
            ours(path)  # Neither side is timed on its imports.
            rates = ours(path), ours(large), peer(path, encoding)
        print(f"| {name} | {' | '.join(f'{rate:,.0f}' for rate in rates)} |")


def files(data: Path) -> None:
    print("| File | Rows | Empty | Unreadable | Not English | With a place | Dates |")
    print("|---" * 7 + "|")
    for path in [*sorted(data.glob("raw/*")), *sorted(data.glob("exports/*"))]:
        posts = pl.concat(open_posts(Data(path=(path,))).batches())
        counts = (
            len(posts),
            (posts["status"] == "empty").sum(),
            (posts["status"] == "unreadable").sum(),
            (~is_english(posts["repaired"].drop_nulls().to_list())).sum(),
            posts["_place"].count(),
        )
        days = posts["date"].dt.date()
        cells = " | ".join(f"{count:,}" for count in counts)
        print(f"| {path.name} | {cells} | {days.min()} to {days.max()} |")


if __name__ == "__main__":
    if sys.argv[2] == "files":
        files(Path(sys.argv[1]))
    else:
        speed(Path(sys.argv[1]), int(sys.argv[3]) if len(sys.argv) > 3 else 10)
