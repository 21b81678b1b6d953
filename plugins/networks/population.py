"""Training a search's small recurrent candidates at once, each as it would be trained alone.

Such networks spend their time on the overhead of calls, not on arithmetic. Stacked, they share the
calls, while each keeps its own initial weights, dropout, clipping and early stopping.
"""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine import Lesson
from engine.training.devices import seeded
from engine.training.loss import class_weights, loss, targets
from engine.training.network import Encoded, real_tokens
from engine.training.schedule import rate_factor, scoring_batches, training_batches
from engine.training.stopping import Stopping
from engine.training.trained import Head, Trained

from .layers import reverse
from .scans import SCANS
from .sequence_network import summaries, survivors

if TYPE_CHECKING:
    from .recurrent import RecurrentClassifier

CPU = torch.device("cpu")
SCORING_TOKENS = 1024


class Member:
    """A candidate, and its own network, which receives the weights of its best epoch."""

    def __init__(self, stage: "RecurrentClassifier", lesson: Lesson, seed: int) -> None:
        self.stage = stage
        self.blueprint = stage.blueprint(lesson, seed)
        with seeded(seed):
            self.network = stage.network(len(lesson.train.labels.classes), self.blueprint)
            self.random = torch.Generator().set_state(torch.get_rng_state())
        self.stopping = Stopping(stage, lesson.validation.labels)

    def trained(self) -> Trained:
        head = Head.fit(torch.from_numpy(self.stopping.logits), self.stopping.truth)
        return Trained(self.network, head, self.blueprint, (self.stopping.exhibit(),))


class Population:
    """The members' weights, padded with zeros to the widest: one row of one matrix for each."""

    def __init__(self, members: list[Member], words: Tensor) -> None:
        """`words` are the rows of the tables that the posts use, in order."""
        self.members, self.words = members, words
        self.options, network = members[0].stage, members[0].network
        vectors = torch.stack([member.network.look_up(words) for member in members])
        self.dimensions = vectors.shape[2]
        # Room for an aspect's marks, and the 1 that the bias multiplies.
        self.tables = functional.pad(vectors, (0, network.width + 1 - self.dimensions), value=1)
        self.units = max(member.stage.hidden for member in members)
        directions, outputs = self.options.directions, network.output.out_features
        gates = {"rnn": 1, "gru": 3, "lstm": 4}[self.options.cell]
        self.shapes = [
            (directions, gates, self.units, network.width + 1),
            (directions, gates, self.units, self.units + 1),
            (outputs, network.pooled(1), directions, self.units),
            (outputs,),
        ]
        self.weights = torch.zeros(len(members), sum(map(math.prod, self.shapes)))
        for row in range(len(members)):
            for own, stacked in self._pairs(row):
                stacked.copy_(own.view(stacked.shape))
        self.optimizer = self._optimizer()

    def _optimizer(self) -> torch.optim.AdamW:
        decay = self.options.weight_decay
        return torch.optim.AdamW([self.weights.requires_grad_()], weight_decay=decay, fused=True)

    def _parts(self, weights: Tensor) -> list[Tensor]:
        parts = weights.split([math.prod(shape) for shape in self.shapes], -1)
        return [part.unflatten(-1, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def _pairs(self, row: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Each of a member's own weights, and its place in the stack."""
        own, units = self.members[row].network.state_dict(), self.members[row].stage.hidden
        reading, recurrent, output, bias = self._parts(self.weights.detach()[row])
        for direction in range(self.options.directions):
            layer = f"blocks.0.directions.{direction}"
            yield own[f"{layer}.weight_ih_l0"], reading[direction, :, :units, :-1]
            yield own[f"{layer}.bias_ih_l0"], reading[direction, :, :units, -1]
            yield own[f"{layer}.weight_hh_l0"], recurrent[direction, :, :units, :units]
            yield own[f"{layer}.bias_hh_l0"], recurrent[direction, :, :units, -1]
        yield own["output.weight"], output[..., :units]
        yield own["output.bias"], bias

    def hand_back(self, row: int) -> None:
        for own, stacked in self._pairs(row):
            own.copy_(stacked.reshape(own.shape))

    def retain(self, rows: list[int]) -> None:
        """Go on with only these members."""
        state = self.optimizer.state[self.weights]
        self.members = [self.members[row] for row in rows]
        self.tables, self.weights = self.tables[rows], self.weights.detach()[rows]
        self.optimizer = self._optimizer()
        self.optimizer.state[self.weights] = {
            name: part[rows] if part.ndim else part for name, part in state.items()
        }

    def _dropout(self, posts: int) -> tuple[Tensor, Tensor]:
        """The factors for vectors and pooled features, drawn as each member alone draws them."""
        vectors = torch.empty(len(self.members), 1, posts, self.dimensions)
        pooled = torch.zeros(len(self.members), posts, *self.shapes[2][1:])
        for member, first, second in zip(self.members, vectors, pooled, strict=True):
            first.uniform_(generator=member.random)
            second[..., : member.stage.hidden].uniform_(generator=member.random)
        rate = self.options.dropout
        return survivors(vectors, rate), survivors(pooled, rate).flatten(2)

    def _both_ways(self, column: Tensor, lengths: Tensor) -> Tensor:
        if self.options.directions == 1:
            return column[None]
        return torch.stack([column, reverse(column, lengths)])

    def logits(
        self, ids: Tensor, lengths: Tensor, marks: Tensor | None = None, training: bool = False
    ) -> Tensor:
        """Members by posts by outputs."""
        count, (posts, steps), directions = len(self.members), ids.shape, self.options.directions
        reading, recurrent, output, bias = self._parts(self.weights)
        rows = self._both_ways(torch.searchsorted(self.words, ids), lengths).permute(2, 0, 1)
        rows = rows[:, None] + len(self.words) * torch.arange(count)[:, None, None]
        vectors = functional.embedding(rows, self.tables.flatten(0, 1))
        if training:
            shown_vectors, shown_features = self._dropout(posts)
            vectors *= functional.pad(
                shown_vectors, (0, vectors.shape[-1] - self.dimensions), value=1
            )
        if marks is not None:
            marks = self._both_ways(marks, lengths)
            vectors[..., self.dimensions : -1] = marks.permute(2, 0, 1, 3)[:, None]
        states = SCANS[self.options.cell](
            vectors.flatten(1, 2),
            reading.flatten(0, 1).flatten(1, 2).contiguous(),
            recurrent.flatten(0, 1).flatten(1, 2).contiguous(),
        )
        states = states.view(steps, count, directions, self.units, posts)
        real = real_tokens(lengths, steps).T.contiguous()[:, None, None, None]
        columns = () if marks is None else marks.permute(3, 2, 0, 1)[:, :, None, :, None].unbind()
        features = torch.stack(summaries(states, real, columns, 0), 1).flatten(1, 3).mT
        if training:
            features = features * shown_features
        return torch.baddbmm(bias[:, None], features, output.flatten(2).mT)

    @torch.no_grad()
    def score(self, encoded: Encoded) -> Tensor:
        found = torch.empty(len(self.members), len(encoded.lengths), *self.shapes[3])
        for rows in scoring_batches(encoded.lengths, SCORING_TOKENS):
            batch: dict[str, Any] = encoded.batch(rows, CPU)
            found[:, rows] = self.logits(**batch)
        return found

    def step(self, costs: Tensor, rate: float) -> None:
        (gradient,) = torch.autograd.grad(costs.sum(), self.weights)
        norms = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
        self.weights.grad = gradient.mul_((self.options.clip / (norms + 1e-6)).clamp(max=1))
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()


def fit_together(
    candidates: Sequence[tuple["RecurrentClassifier", Lesson]], seed: int
) -> list[Trained]:
    """Fit candidates that differ only in `hidden` and in the values in their tables."""
    options, lesson = candidates[0]
    members = [Member(stage, own, seed) for stage, own in candidates]
    train = members[0].network.encode(lesson.train.inputs)
    validation = members[0].network.encode(lesson.validation.inputs)
    words = np.unique(np.concatenate([[0], *train.columns["ids"], *validation.columns["ids"]]))
    population = Population(members, torch.from_numpy(words))
    labels, truth = lesson.train.labels, targets(lesson.validation.labels)
    wanted, weights = targets(labels), class_weights(labels, options.class_weights)
    per_epoch = math.ceil(len(labels) / options.batch_size)
    for epoch in range(options.epochs):
        totals = torch.zeros(len(population.members))
        batches = training_batches(train.lengths, options.batch_size, seed, epoch)
        for step, rows in enumerate(batches, epoch * per_epoch):
            logits = population.logits(**train.batch(rows, CPU), training=True)
            costs = loss(logits, wanted[rows], weights, labels.multi)
            factor = rate_factor(options.schedule, step, options.epochs * per_epoch)
            population.step(costs, options.learning_rate * factor)
            totals.add_(costs.detach(), alpha=len(rows))
        logits = population.score(validation)
        costs = loss(logits, truth, weights, labels.multi)
        for row, member in enumerate(population.members):
            training_loss = totals[row].item() / len(labels)
            if member.stopping.record(training_loss, costs[row].item(), logits[row].numpy()):
                population.hand_back(row)
        going = [row for row, one in enumerate(population.members) if not one.stopping.exhausted]
        if not going:
            break
        if len(going) < len(population.members):
            population.retain(going)
    return [member.trained() for member in members]
