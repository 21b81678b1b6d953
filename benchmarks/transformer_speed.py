"""BERT-base's speed in the engine, beside the Hugging Face Trainer and pipeline."""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import torch
import transformers
from running import head, row, timed
from sklearn.metrics import recall_score

from engine import SENTIMENTS, TEXT, Answers, Examples, Inputs, Lesson
from engine_plugins.labelers.pretrained import Pretrained
from engine_plugins.models.transformer import Transformer
from engine_plugins.text.social import model_text

BERT = "google-bert/bert-base-uncased"


def tweets(arguments, split, count):
    """Distinct tweets, cleaned alike for the engine and its peers."""
    rows = pl.read_csv(arguments.data / "labelled" / "tweeteval.csv.gz").filter(split=split)
    rows = rows.with_columns(text=pl.Series([model_text(text) for text in rows["text"]]))
    rows = rows.unique("text", maintain_order=True)
    rows = rows.sample(min(len(rows), max(8, int(count * arguments.scale))), seed=0, shuffle=True)
    inputs = Inputs.of(len(rows), {TEXT: rows["text"].to_list()})
    return Examples(inputs, Answers.from_labels(rows["label"].to_list()))


def first(examples, count):
    return examples.take(np.arange(min(count, len(examples))))


def recall(truth, said):
    return recall_score(truth, said, average="macro")


def classifier(encoder):
    transformers.set_seed(0)
    names = dict(enumerate(SENTIMENTS))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, id2label=names)
    return model, transformers.AutoTokenizer.from_pretrained(encoder)


def trainer(encoder, train, validation=None, pad_to=None, weighted=False, **settings):
    """A Trainer that has trained, and the seconds that the training alone took."""
    model, tokenizer = classifier(encoder)
    padding = {"padding": "max_length", "max_length": pad_to, "truncation": True} if pad_to else {}

    def rows(examples):
        pairs = zip(examples.inputs[TEXT], examples.labels.index.tolist(), strict=True)
        return [{**tokenizer(text, **padding), "labels": label} for text, label in pairs]

    def weighted_loss(outputs, labels, num_items_in_batch=None):
        weights = 1 / torch.tensor(train.labels.chosen.sum(0) + 1e-9, dtype=torch.float32)
        return torch.nn.functional.cross_entropy(outputs.logits, labels, weights.to(labels.device))

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        peer = transformers.Trainer(
            model,
            transformers.TrainingArguments(
                folder, save_strategy="no", disable_tqdm=True, **settings
            ),
            train_dataset=rows(train),
            eval_dataset=validation and rows(validation),
            processing_class=tokenizer,
            compute_loss_func=weighted_loss if weighted else None,
            # Grouping by length reorders the validation rows too, so their labels come from it.
            compute_metrics=lambda found: {"recall": recall(found[1], found[0].argmax(1))},
        )
        return timed(peer.train)[0], peer


def table(header, rows):
    head(*header)
    for cells in rows:
        row(*cells)


def training(arguments):
    """Tweets a second in one epoch, with every layer learning."""
    rows, encoder = tweets(arguments, "train", 960), arguments.encoder
    lesson = Lesson(rows, first(rows, 0))
    stage = Transformer(encoder=encoder, epochs=1, precision="float32")
    ours = len(rows) / timed(stage.fit, lesson, 0)[0]
    peers = {
        "The paper's recipe: batches of 32 padded to 150": (
            96,
            {"pad_to": 150, "per_device_train_batch_size": 32},
        ),
        "The Trainer's defaults": (256, {}),
    }
    results = [["engine", str(len(rows)), f"{ours:.1f}", ""]]
    for name, (count, settings) in peers.items():
        part = first(rows, count)
        rate = len(part) / trainer(encoder, part, num_train_epochs=1, **settings)[0]
        results.append([name, str(len(part)), f"{rate:.1f}", f"{ours / rate:.1f}x"])
    table(["Training", "Tweets", "Tweets/s", "The engine's lead"], results)


def scoring(arguments):
    """Tweets a second once the model is loaded, from the same weights."""
    rows = tweets(arguments, "test", 2048)
    texts = rows.inputs[TEXT]
    with tempfile.TemporaryDirectory() as folder:
        # Speed does not depend on the weights' values, so an untrained head serves.
        for part in classifier(arguments.encoder):
            part.save_pretrained(folder)
        stage = Pretrained(model=folder, precision="int8")
        fitted = stage.fit(rows.inputs, 0)
        setup, _ = timed(fitted.apply, first(rows, 1).inputs)
        ours = len(rows) / timed(fitted.apply, rows.inputs)[0]
        pipeline = transformers.pipeline("text-classification", folder)
        pipeline(texts[:2])
        plain = len(texts[:400]) / timed(pipeline, texts[:400])[0]
        lengths = [len(ids) for ids in pipeline.tokenizer(texts)["input_ids"]]
        ordered = [texts[at] for at in np.argsort(lengths)]
        batched = len(texts) / timed(pipeline, ordered, batch_size=32)[0]
    results = [
        [f"engine, int8 (after {setup:.1f} s to convert the model)", f"{ours:.1f}", ""],
        ["pipeline, defaults", f"{plain:.1f}", f"{ours / plain:.1f}x"],
        ["pipeline, sorted batches of 32", f"{batched:.1f}", f"{ours / batched:.1f}x"],
    ]
    table(["Scoring", "Tweets/s", "The engine's lead"], results)


def convergence(arguments):
    """Seconds to train on 3,000 tweets, and the validation score reached."""
    train, validation = tweets(arguments, "train", 3000), tweets(arguments, "validation", 2000)
    epochs, results = arguments.epochs, []
    peer_seconds = None
    for name, half in ("", False), (", bfloat16", True):
        seconds, peer = trainer(
            arguments.encoder,
            train,
            validation,
            weighted=True,
            num_train_epochs=epochs,
            per_device_train_batch_size=32,
            per_device_eval_batch_size=32,
            train_sampling_strategy="group_by_length",
            warmup_steps=0.1,
            bf16=half,
            use_cpu=not torch.cuda.is_available(),
        )
        with contextlib.redirect_stdout(sys.stderr):
            score = peer.evaluate()["eval_recall"]
        peer_seconds = peer_seconds or seconds
        figures = [f"{seconds:.0f}", f"{score:.3f}", f"{peer_seconds / seconds:.1f}x"]
        results.append([f"Trainer, length grouping{name}", *figures])
    for frozen in arguments.frozen:
        stage = Transformer(
            encoder=arguments.encoder, epochs=epochs, frozen_layers=frozen, precision="int8"
        )
        seconds, fitted = timed(stage.fit, Lesson(train, first(train, 0)), 0)
        score = recall(validation.labels.index, fitted.apply(validation.inputs).index)
        figures = [f"{seconds:.0f}", f"{score:.3f}", f"{peer_seconds / seconds:.1f}x"]
        results.append([f"engine, {frozen} layers frozen", *figures])
    table(["Training", "Seconds", "Validation macro recall", "Speed"], results)
    fitted.network.use("float32", "auto")
    full = recall(validation.labels.index, fitted.apply(validation.inputs).index)
    print(f"\nThe last model's macro recall is {score:.4f} in int8 and {full:.4f} in float32.")


if __name__ == "__main__":
    benchmarks = {work.__name__: work for work in (training, scoring, convergence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--encoder", default=BERT)
    parser.add_argument("--scale", type=float, default=1, help="the part of the tweets to use")
    parser.add_argument("--epochs", type=int, default=1, help="for convergence")
    parser.add_argument("--frozen", type=int, nargs="+", default=[0, 6], help="for convergence")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    benchmarks[arguments.benchmark](arguments)
