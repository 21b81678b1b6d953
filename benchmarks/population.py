"""Candidates per second: a stacked population of GRUs against a loop over `torch.nn.GRU`.

Both train the FF-MVO paper's candidates (three polarity weights, 5 to 35 units) on the distinct
demonetization tweets, on the same batches for the same epochs, and score the validation rows after
each epoch. Neither stops early.
"""

import numpy as np
import torch
from attrs import evolve
from running import arguments, head, row, timed, tweets
from torch import nn

from engine import EMBEDDINGS, TEXT, TOKENS, Answers, Examples, Inputs, Lesson
from engine.training.loss import class_weights
from engine.training.network import Encoded
from engine.training.schedule import training_batches
from engine_plugins.extractors.tokens import Tokenize
from engine_plugins.extractors.weighted_polarity import WeightedPolarity
from engine_plugins.extractors.word2vec import Word2Vec
from engine_plugins.models.gru import Gru
from engine_plugins.text.social import model_text


def candidates(file, stage, count):
    from textblob.en import sentiment

    posts = tweets(file)
    # Retweets are cut short, so copies are told by how they begin.
    texts = list({model_text(text).lower()[:70]: text for text in posts}.values())
    random = np.random.default_rng(0)
    size = len(texts)
    train, validation, _ = np.split(random.permutation(size), [size * 8 // 10, size * 9 // 10])
    labels = Answers.from_polarity([sentiment(text)[0] for text in texts])
    inputs = Inputs.of(size, {TEXT: texts})
    tokens = Inputs.of(size, {TOKENS: Tokenize().fit(inputs, 0).apply(inputs)})
    words, _ = Word2Vec(dimensions=32, epochs=20).fit(tokens.take(train), 0).apply(tokens)
    vectors = Inputs.of(size, {EMBEDDINGS: words})
    for hidden in random.permutation(np.linspace(5, 35, count).round().astype(int)).tolist():
        joined = WeightedPolarity(*random.random(3)).fit(vectors, 0).apply(vectors)
        examples = Examples(Inputs.of(size, {TEXT: texts, EMBEDDINGS: joined}), labels)
        yield evolve(stage, hidden=hidden), Lesson(examples.take(train), examples.take(validation))


def stacked(population):
    fitted = Gru.fit_many(population, 0)
    return [
        model.apply(lesson.validation.inputs).index
        for model, (_, lesson) in zip(fitted, population, strict=True)
    ]


def plain(stage, lesson):
    """A lean loop in plain torch, which keeps the epoch with the best validation accuracy."""
    torch.manual_seed(0)
    table = torch.from_numpy(stage.blueprint(lesson, 0)["vectors"])
    gru = nn.GRU(table.shape[1], stage.hidden, batch_first=True)
    output = nn.Linear(stage.hidden, 3)
    weights = [*gru.parameters(), *output.parameters()]
    optimizer = torch.optim.AdamW(weights, stage.learning_rate, fused=True)

    def logits(ids, lengths, training):
        vectors = nn.functional.embedding(ids, table)
        vectors = vectors * nn.functional.dropout(
            torch.ones_like(vectors[:, :1]), stage.dropout, training
        )
        pooled = gru(vectors)[0].masked_fill((ids == 0)[..., None], -1).amax(1)
        return output(nn.functional.dropout(pooled, stage.dropout, training))

    train, validation = (
        Encoded({"ids": part.inputs[EMBEDDINGS].ids}) for part in (lesson.train, lesson.validation)
    )
    held_out = validation.batch(np.arange(len(lesson.validation)), "cpu")
    wanted = torch.from_numpy(lesson.train.labels.index)
    balance = class_weights(lesson.train.labels, True)
    said = []
    for epoch in range(stage.epochs):
        for rows in training_batches(train.lengths, stage.batch_size, 0, epoch):
            found = logits(**train.batch(rows, "cpu"), training=True)
            nn.functional.cross_entropy(found, wanted[rows], balance).backward()
            nn.utils.clip_grad_norm_(weights, stage.clip)
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            said.append(logits(**held_out, training=False).argmax(1).numpy())
    return max(said, key=lambda labels: np.mean(labels == lesson.validation.labels.index))


def main(data, epochs=8, count=10):
    stage = Gru(epochs=epochs, patience=epochs, learning_rate=0.01, dropout=0.1, device="cpu")
    stage = evolve(stage, keep_best="accuracy", schedule="constant")
    population = list(candidates(data / "raw" / "demonetization.csv.gz", stage, count))
    lesson = population[0][1]
    ways = {
        "`fit_many`": stacked,
        "A loop over `torch.nn.GRU`": lambda given: [plain(*candidate) for candidate in given],
    }
    print(f"{len(lesson.train):,} training tweets, {epochs} epochs, {count} candidates\n")
    head("Trainer", "Seconds", "Candidates/s", "Mean validation agreement")
    seconds = []
    for name, way in ways.items():
        way([(evolve(one, epochs=1, batch_size=1024), own) for one, own in population[:2]])
        took, said = timed(way, population)
        seconds.append(took)
        agreement = np.mean(np.array(said) == lesson.validation.labels.index)
        row(name, f"{took:.1f}", f"{count / took:.2f}", float(agreement))
    print(f"\n{seconds[1] / seconds[0]:.1f}x, threads: {torch.get_num_threads()}")


if __name__ == "__main__":
    main(arguments(__doc__).data)
