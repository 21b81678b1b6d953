"""What the tests of whole runs share."""

import hashlib
import subprocess
import sys
from pathlib import Path

import engine

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "pipelines" / "data" / "sample.csv"
VADER = {"labeler": "vader"}
LINEAR = [{"extractor": "tokens"}, {"extractor": "ngrams"}, {"classifier": "logistic-regression"}]
COMMAND = [sys.executable, "-c", "from engine.cli import main; main()"]


def run(out, data, *steps, train=None, set=(), plugins=(), cache=True, **blocks):
    pipeline = {"steps": list(steps), **blocks}
    return engine.run(pipeline, data, train, out, set=set, plugins=plugins, cache=cache)


def command(*words, **options):
    given = [*COMMAND, *map(str, words)]
    return subprocess.run(given, capture_output=True, text=True, check=False, **options)


def digests(folder, pattern="**/*"):
    files = sorted(file for file in Path(folder).glob(pattern) if file.is_file())
    return {str(f.relative_to(folder)): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}
