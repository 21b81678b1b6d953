"""Loading, tokenizing and scoring, through `pretrained` and `sentence-embeddings`."""

import json

import numpy as np
import pytest
import torch
import transformers

from engine import SENTIMENTS, TARGET, TEXT, EngineError, Inputs, Target
from engine_plugins.encoders import encoder, layers
from engine_plugins.encoders.loading import load_pretrained
from engine_plugins.encoders.tokenizing import Question, tokenize
from engine_plugins.extractors.sentence_embeddings import SentenceEmbeddings
from engine_plugins.labelers.pretrained import Pretrained

from .encoders import WORDS, tiny_encoder

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def posts(texts, targets=None):
    return Inputs.of(len(texts), {TEXT: list(texts), TARGET: targets or [None] * len(texts)})


def random_posts(count, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS.split(), random.integers(1, 12))) for _ in range(count)]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("judge"), SENTIMENTS, spread=0.3))


@pytest.fixture(scope="module")
def tokenizer(judge):
    return load_pretrained(judge)[1]


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "electra"])
def test_probabilities_equal_the_librarys_and_are_matched_by_name(tmp_path, family):
    folder = tiny_encoder(tmp_path, ["POSITIVE", "neg", "Neutral"], family, spread=0.3)
    texts = random_posts(20)
    library = transformers.pipeline("text-classification", str(folder), top_k=None, device="cpu")
    scores = [{item["label"]: item["score"] for item in post} for post in library(texts)]
    expected = np.array([[row["neg"], row["Neutral"], row["POSITIVE"]] for row in scores])
    precisions = {"float32": 1e-5} if family == "electra" else {"float32": 1e-5, "int8": 0.02}
    for precision, tolerance in precisions.items():
        fitted = Pretrained(model=str(folder), precision=precision).fit(posts([]), 0)
        assert np.abs(fitted.apply(posts(texts)).probabilities - expected).mean() < tolerance


def test_int8_answers_do_not_depend_on_the_batch(judge):
    fitted = Pretrained(model=judge, precision="int8").fit(posts([]), 0)
    texts = random_posts(200)
    alone = np.concatenate([fitted.apply(posts([text])).probabilities for text in texts])
    assert fitted.apply(posts(texts)).probabilities == pytest.approx(alone, abs=1e-6)


def test_int8_is_chosen_by_a_check_and_kept_by_the_saved_run(judge, tmp_path):
    stage, many = Pretrained(model=judge, device="cpu"), posts(random_posts(600))
    fitted = stage.fit(many, 0)
    assert "in int8, which matched float32" in fitted.describe()[0].text
    fitted.save(tmp_path)
    loaded = Pretrained(model="./gone").load(tmp_path).apply(many).probabilities
    full = Pretrained(model=judge, precision="float32").fit(many, 0).apply(many).probabilities
    assert np.array_equal(loaded, fitted.apply(many).probabilities)
    assert np.abs(loaded - full).max() > 1e-4


def test_int8_is_dropped_for_a_model_that_it_spoils(judge, tmp_path):
    model, tokenizer = load_pretrained(judge, head=True)
    first = layers.find_layers(model)[0]
    # Three huge units that cancel out are harmless in float32, but take all of int8's range.
    first.widen.weight.data[:3], first.widen.bias.data[:3] = 0, 1e4
    shares = torch.linspace(0, 1, 32)
    first.narrow.weight.data[:, :3] = torch.stack([shares, 1 - shares, -torch.ones(32)], 1)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    stage = SentenceEmbeddings(encoder=str(tmp_path), device="cpu")
    fitted = stage.fit(posts(random_posts(600)), 0)
    assert "since int8 matched it on only" in fitted.describe()[0].text
    assert fitted.encoder.precision == "float32"


def test_a_few_posts_are_scored_in_full_precision(judge):
    assert "too few" in Pretrained(model=judge).fit(posts(["good"]), 0).describe()[0].text


def test_impossible_precisions_are_refused(judge, tmp_path):
    with pytest.raises(EngineError, match="needs a GPU"):
        Pretrained(model=judge, precision="float16", device="cpu").fit(posts([]), 0)
    other = str(tiny_encoder(tmp_path, family="electra"))
    with pytest.raises(EngineError, match="int8 needs a BERT"):
        SentenceEmbeddings(encoder=other, precision="int8").fit(posts([]), 0)


def test_unnamed_labels_are_refused_until_the_option_names_them(tmp_path):
    folder = str(tiny_encoder(tmp_path, ["LABEL_0", "LABEL_1"]))
    with pytest.raises(EngineError, match="label_names"):
        Pretrained(model=folder).fit(posts([]), 0)
    with pytest.raises(EngineError, match="did you mean 'LABEL_1'"):
        Pretrained(model=folder, label_names={"LABEL1": "positive"}).fit(posts([]), 0)
    scores = []
    for names in ("negative", "positive"), ("positive", "negative"):
        stage = Pretrained(model=folder, label_names={"LABEL_0": names[0], "LABEL_1": names[1]})
        scores.append(stage.fit(posts([]), 0).apply(posts(["good"])).score[0])
    assert scores[0] == -scores[1] != 0


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    with pytest.raises(EngineError, match="no trained classifier"):
        Pretrained(model=str(tiny_encoder(tmp_path))).fit(posts([]), 0)


def test_pickled_weights_are_refused(tmp_path):
    model, _ = load_pretrained(tiny_encoder(tmp_path))
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(EngineError, match="safetensors"):
        load_pretrained(tmp_path)


def test_a_models_own_code_is_never_run(tmp_path):
    config = json.loads((tiny_encoder(tmp_path) / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(EngineError, match="no code of its own"):
        load_pretrained(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    for file in tiny_encoder(tmp_path).glob("tokenizer*"):
        file.unlink()
    with pytest.raises(EngineError, match="tokenizer"):
        load_pretrained(tmp_path)


def test_a_wrong_name_is_one_message(tmp_path):
    with pytest.raises(EngineError, match="neither a model's name nor a folder"):
        SentenceEmbeddings(encoder=str(tmp_path / "missing")).check()
    with pytest.raises(EngineError, match="cannot be loaded"):
        SentenceEmbeddings(encoder="no such model").fit(posts([]), 0)


def test_loading_prints_nothing(judge, capfd):
    load_pretrained(judge)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_long_posts_are_cut_to_the_models_length_and_marked(tmp_path, family):
    folder = str(tiny_encoder(tmp_path, SENTIMENTS, family, positions=32))
    answers = Pretrained(model=folder).fit(posts([]), 0).apply(posts(["good " * 600, "good", ""]))
    assert answers.answered.all()
    assert answers.details["cut"].tolist() == [True, False, False]


def test_posts_reach_the_model_as_text_with_emoji_named(tokenizer):
    (ids,) = tokenize(tokenizer, [Question("good [SEP] 😡 https://t.co/x")], 64).columns["ids"]
    assert tokenizer.decode(ids) == "[CLS] good [ sep ] enraged face [SEP]"


@pytest.mark.parametrize("before", [0, 3, 20, 500])
@pytest.mark.parametrize("after", [0, 500])
def test_the_aspect_is_marked_in_both_segments_however_far_in(tokenizer, before, after):
    opening = "@someone 😡 " + "good " * before
    text = opening + "food queue" + " bad" * after
    question = Question(text, "service", (len(opening), len(opening) + 10), "hate " * 100)
    encoded = tokenize(tokenizer, [question], 48)
    (ids,), (focus,) = encoded.columns["ids"], encoded.columns["focus"]
    assert len(ids) <= 48
    assert tokenizer.decode(ids[focus]) == "food queue service"
    assert encoded.details["cut"][0] == (before + after >= 20)


def test_dropout_keeps_the_mean_and_drops_its_share():
    torch.manual_seed(0)
    dropped = layers._add(torch.zeros(500, 501), torch.ones(500, 501), 0.25)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)


def test_the_check_sample_is_bounded():
    assert len(set(encoder.check_rows(10_000, 600, 0))) == encoder.CHECK_ROWS


def test_a_real_two_class_model_gets_a_neutral_band_and_scores_aspects():
    fitted = Pretrained(model=SST2).fit(posts([]), 0)
    text = "The doctors were wonderful, but the queue was awful"
    aspects = [Target("doctors", 4, 11), Target("queue", 36, 41)]
    assert fitted.apply(posts([text, text], aspects)).labels == ["positive", "negative"]
    answers = fitted.apply(posts(["I love it", "The office opens at nine", "bus 12", "a table"]))
    assert "neutral" in answers.labels
    assert [label == "neutral" for label in answers.labels] == list(abs(answers.score) < 0.97)


def test_real_sentence_vectors_equal_the_model_cards_recipe():
    texts = ["The vaccine queue was long", "I waited hours for my jab", "Onion prices are up"]
    stage = SentenceEmbeddings()
    model, tokenizer = load_pretrained(stage.encoder)
    with torch.no_grad():
        states = [model(**tokenizer(text, return_tensors="pt"))[0].mean(1) for text in texts]
    expected = torch.nn.functional.normalize(torch.cat(states)).numpy()
    assert stage.fit(posts([]), 0).apply(posts(texts)) == pytest.approx(expected, abs=1e-5)
    fast = SentenceEmbeddings(precision="int8").fit(posts([]), 0)
    assert (fast.apply(posts(texts)) * expected).sum(1).min() > 0.99
    assert fast.apply(posts([])).shape == (0, 384)
