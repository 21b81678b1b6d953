import os

import polars as pl
import pytest

from engine import SENTIMENTS

from .encoders import tiny_encoder
from .running import SAMPLE


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    os.environ["ENGINE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def posts():
    """A third of the shipped sample, with its sentiment labels."""
    sample = pl.read_csv(SAMPLE, infer_schema=False)
    return sample.select("id", "date", "author", "place", "text", "label").gather_every(3)


@pytest.fixture(scope="session")
def small_models(tmp_path_factory):
    """Options that keep each plugin quick and off the network."""
    folder = tmp_path_factory.mktemp("models")
    encoder = {"encoder": str(tiny_encoder(folder / "encoder"))}
    words = ("vaccine", "good", "bad", "the", "lockdown")
    lines = [f"{word} {at % 2} {at / 5} {1 - at}" for at, word in enumerate(words)]
    (folder / "glove.txt").write_text("\n".join(lines))
    networks = "rnn gru bigru lstm bilstm d-rnn hd-rnn cnn bilstm-cnn cnn-bilstm"
    return {
        **{name: {"epochs": 1} for name in networks.split()},
        "transformer": encoder | {"epochs": 1},
        "keaht": encoder | {"epochs": 1, "frozen_layers": 1},
        "static-embeddings": encoder,
        "sentence-embeddings": encoder,
        "pretrained": {"model": str(tiny_encoder(folder / "judge", SENTIMENTS, spread=1.5))},
        "glove": {"path": str(folder / "glove.txt")},
        "lda": {"topics": 3},
        "aspects": {"keywords": {"vaccine": ["vaccine", "dose"], "travel": ["train", "bus"]}},
    }
