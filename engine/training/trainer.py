"""The training loop."""

import math

import torch
from torch import Tensor

from ..errors import EngineError
from ..exhibits import Piece
from ..inputs import Examples, Lesson
from ..progress import progress
from .classifier import Classifier
from .devices import choose_device, seeded
from .loss import class_weights, loss, targets
from .network import Encoded, Network
from .schedule import rate_factor, training_batches
from .stopping import Stopping
from .trained import Head, Trained


def fit(stage: Classifier, lesson: Lesson, seed: int) -> Trained:
    blueprint = stage.blueprint(lesson, seed)
    with seeded(seed):
        network = stage.network(len(lesson.train.labels.classes), blueprint)
        if not isinstance(network, Network):
            raise EngineError(f"{stage.name}'s network must be an engine.training.Network")
        head, pieces = train(network.to(choose_device(stage.device)), stage, lesson, seed)
    return Trained(network, head, blueprint, pieces)


def train(
    network: Network, options: Classifier, lesson: Lesson, seed: int
) -> tuple[Head, tuple[Piece, ...]]:
    """Teach a network the weak labels and then the lesson's own, and leave it at its best epoch."""
    truth = lesson.validation.labels
    validation = network.rehearse(lesson.validation.inputs)
    pieces = []
    if lesson.warm_up:
        weak = Stopping(options, truth)
        _learn(network, lesson.warm_up, validation, weak, options.warm_up_epochs, seed)
        pieces.append(weak.exhibit("warm-up", "Training curves on the weak labels"))
    stopping = Stopping(options, truth)
    logits = _learn(network, lesson.train, validation, stopping, options.epochs, seed)
    return Head.fit(logits, truth), (*pieces, stopping.exhibit())


def _learn(
    network: Network,
    examples: Examples,
    validation: Encoded,
    stopping: Stopping,
    epochs: int,
    seed: int,
) -> Tensor:
    """Returns the validation logits of the epoch that was kept."""
    options, labels, device = stopping.options, examples.labels, network.device
    encoded = network.rehearse(examples.inputs)
    wanted = targets(labels).to(device)
    weights = class_weights(labels, options.class_weights).to(device)
    steps = epochs * math.ceil(len(examples) / options.batch_size)
    optimizer = network.optimizer(options.learning_rate, options.weight_decay)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: rate_factor(options.schedule, step, steps)
    )
    best: dict[str, Tensor] = {}
    with progress(f"Training {options.name}", epochs * len(examples)) as advance:
        for epoch in range(epochs):
            network.train()
            total = torch.zeros((), device=device)
            for rows in training_batches(encoded.lengths, options.batch_size, seed, epoch):
                logits = network(**encoded.batch(rows, device)).float()
                cost = loss(logits, wanted[rows], weights, labels.multi)
                cost.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), options.clip)
                optimizer.step()
                optimizer.zero_grad()
                rates.step()
                total += cost.detach() * len(rows)
                advance(len(rows))
            logits = network.logits(validation, len(labels.classes))
            cost = loss(logits, targets(stopping.truth), weights.cpu(), labels.multi)
            if stopping.record(total.item() / len(examples), cost.item(), logits.numpy()):
                best = _snapshot(network) if epoch + 1 < epochs else {}
            if stopping.exhausted:
                break
    network.load_state_dict(best, strict=False)
    return torch.from_numpy(stopping.logits)


def _snapshot(network: Network) -> dict[str, Tensor]:
    frozen = {name for name, weights in network.named_parameters() if not weights.requires_grad}
    return {name: part.clone() for name, part in network.state_dict().items() if name not in frozen}
