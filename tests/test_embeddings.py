import gzip

import numpy as np
import pytest
from gensim import models
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from engine import EMBEDDINGS, TEXT, TOKENS, EngineError, Inputs, Tokens
from engine_plugins.extractors.glove import Glove
from engine_plugins.extractors.static_embeddings import StaticEmbeddings
from engine_plugins.extractors.weighted_polarity import WeightedPolarity
from engine_plugins.extractors.word2vec import Word2Vec

POSTS = ["happy tram rides", "awful queues today", "happy doctors today", "awful tram"] * 3
STEMS = {"happy": "happi", "queues": "queue", "rides": "ride"}
VECTORS = "good 1 0\nParis 0 2\nbad -1 4\ngood 9 9\nrides 3 3\n"


def tokens(*posts):
    written = [post.split() for post in posts]
    words = [[STEMS.get(word, word) for word in post] for post in written]
    return Inputs.of(len(posts), {TOKENS: Tokens(words, written)})


@pytest.fixture(scope="module")
def pieces():
    return StaticEmbeddings().fit(Inputs.of(0, {TEXT: []}), 0)


@pytest.mark.parametrize("method", ["skip-gram", "cbow"])
def test_word2vec_gives_gensims_vectors_and_their_mean(method):
    inputs = tokens(*POSTS)
    peer = models.Word2Vec(
        inputs[TOKENS].words, min_count=2, sg=method == "skip-gram", seed=3, workers=1, epochs=10
    ).wv
    fitted = Word2Vec(method=method).fit(inputs, 3)
    posts, means = fitted.apply(tokens("happy unheard tram", "unheard"))
    np.testing.assert_array_equal(posts.table.matrix[posts.ids[0]], peer[["happi", "tram"]])
    np.testing.assert_allclose(means, [peer[["happi", "tram"]].mean(0), np.zeros(100)], atol=1e-7)
    assert means.dtype == np.float32
    assert not posts.table.matrix[0].any()


def test_a_phrase_finds_the_stems_of_its_words():
    table = Word2Vec().fit(tokens(*POSTS), 0).table
    found = table.encode(["Happy queues!", "happi", "", "unheard"])
    words = [[table.words[row] for row in rows] for rows in found]
    assert words == [["happi", "queue"], ["happi"], [], []]


def test_word2vec_names_the_option_when_no_word_repeats():
    with pytest.raises(EngineError, match="min_count"):
        Word2Vec().fit(tokens("one", "two"), 0)


@pytest.mark.parametrize("name", ["glove.txt.gz", "vectors.txt", "vectors.bin"])
def test_a_saved_table_no_longer_needs_its_file(tmp_path, name):
    path = tmp_path / name
    if name == "glove.txt.gz":
        path.write_bytes(gzip.compress(VECTORS.encode()))
    elif name == "vectors.txt":
        path.write_text(f"5 2\n{VECTORS}")
    else:
        lines = [line.split() for line in VECTORS.splitlines()]
        rows = [f"{word} ".encode() + np.array(row, "<f4").tobytes() for word, *row in lines]
        path.write_bytes(b"5 2\n" + b"\n".join(rows))
    stage = (Glove if "glove" in name else Word2Vec)(path=path)
    stage.fit(tokens("good"), 0).save(tmp_path)
    path.unlink()
    _, means = stage.load(tmp_path).apply(tokens("good", "paris bad", "rides"))
    assert means.tolist() == [[1, 0], [-0.5, 3], [3, 3]]


def test_only_the_top_of_a_file_is_kept(tmp_path):
    (tmp_path / "glove.txt").write_text(VECTORS)
    fitted = Glove(path=tmp_path / "glove.txt", vocabulary=2).fit(tokens("good"), 0)
    assert fitted.table.words == ["", "good", "Paris"]


@pytest.mark.parametrize("plugin", [Glove, Word2Vec])
def test_files_in_other_formats_are_refused(tmp_path, plugin):
    models.KeyedVectors(2).save(str(tmp_path / "pickled.kv"))
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "other.txt").write_text(VECTORS if plugin is Word2Vec else f"5 2\n{VECTORS}")
    for path in tmp_path.iterdir():
        with pytest.raises(EngineError, match="format"):
            plugin(path=path).fit(tokens("good"), 0)
    with pytest.raises(EngineError, match="no file"):
        plugin(path=tmp_path / "absent.txt").check()


def test_vectors_for_another_language_are_refused(tmp_path):
    (tmp_path / "glove.txt").write_text(VECTORS)
    with pytest.raises(EngineError, match="none of the posts' words"):
        Glove(path=tmp_path / "glove.txt").fit(tokens("bahn schön"), 0)


def test_static_embeddings_are_the_transformers_input_vectors(pieces):
    from transformers import AutoModel, AutoTokenizer

    encoder = StaticEmbeddings().encoder
    text = "unbelievably slow trams " * 200
    ids = AutoTokenizer.from_pretrained(encoder)(text, add_special_tokens=False).input_ids
    expected = AutoModel.from_pretrained(encoder).get_input_embeddings().weight[ids].detach()
    posts, _ = pieces.apply(Inputs.of(3, {TEXT: [text, "[PAD] ꩜", "😡"]}))
    np.testing.assert_array_equal(posts.table.matrix[posts.ids[0]], expected)
    assert not len(posts.ids[1])
    assert posts.table.words[posts.ids[2][-1]] == "face"


@pytest.mark.parametrize("source", ["stems", "pieces"])
def test_polarity_columns_are_vaders_scores_times_the_weights(source, pieces):
    words = ["happy", "awful", "tram"]
    if source == "stems":
        posts, _ = Word2Vec().fit(tokens(*POSTS), 0).apply(tokens(" ".join(words)))
    else:
        posts, _ = pieces.apply(Inputs.of(1, {TEXT: [" ".join(words)]}))
    inputs = Inputs.of(1, {EMBEDDINGS: posts})
    joined = WeightedPolarity(0.5, 0.25, 0.125).fit(inputs, 0).apply(inputs)
    scores = map(SentimentIntensityAnalyzer().polarity_scores, words)
    expected = [[0.5 * s["pos"], 0.25 * s["neg"], 0.125 * s["neu"]] for s in scores]
    assert joined.table.matrix[joined.ids[0], -3:].tolist() == expected
    np.testing.assert_array_equal(joined.table.matrix[:, :-3], posts.table.matrix)
    assert not joined.table.matrix[0].any()
