"""Time the delayed recurrence against torch's stacks: forward and backward, five layers of 128.

    python benchmarks/recurrence.py [--device cuda]

It needs no data. On CUDA the peer is cuDNN, and everything is timed again as a CUDA graph.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable

import torch
from running import head, row
from torch import Tensor, nn

from engine_plugins.models.delayed import DelayedRNN
from engine_plugins.models.delayed.choice import choose_stepper
from engine_plugins.models.delayed.reference import REFERENCE

STACKS = {"tanh": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
LAYERS, UNITS = 5, 128
Pass = Callable[[], object]


def training_pass(module: nn.Module, inputs: Tensor) -> Pass:
    """Outputs, and the gradients by the inputs and all weights."""
    inputs = inputs.clone().requires_grad_()

    def run() -> object:
        outputs = module(inputs)[0] if isinstance(module, nn.RNNBase) else module(inputs)
        return torch.autograd.grad(outputs.sum(), [inputs, *module.parameters()])

    return run


def captured(run: Pass) -> Pass:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            run()
    with torch.cuda.graph(graph, stream=stream):
        run()
    return graph.replay


def milliseconds(run: Pass, device: str, seconds: float) -> float:
    """The median over the passes that fill `seconds`, after one to warm up."""
    wait = torch.get_device_module(device).synchronize
    run()
    times: list[float] = []
    while sum(times) < seconds:
        wait()
        start = time.perf_counter()
        run()
        wait()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not used")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cells", nargs="+", choices=list(STACKS), default=list(STACKS))
    parser.add_argument("--batches", nargs="+", type=int, default=[32, 256])
    parser.add_argument("--steps", nargs="+", type=int, default=[32, 128])
    parser.add_argument("--seconds", type=float, default=1.0, help="for each figure")
    options = parser.parse_args()
    cuda = options.device == "cuda"
    if cuda:
        # cuDNN's recurrent layers round to TensorFloat-32 by default, so ours may too.
        torch.backends.cuda.matmul.fp32_precision = "tf32"
    print(torch.cuda.get_device_name() if cuda else f"CPU, threads: {torch.get_num_threads()}")
    peers = "Stack, ms", "Speed-up", "Bidirectional, ms", "Speed-up"
    head("Cell", "Batch", "Steps", "Path", "Ours, ms", *peers)
    torch.manual_seed(0)
    for cell, batch, steps in itertools.product(options.cells, options.batches, options.steps):
        inputs = torch.randn(steps, batch, UNITS, device=options.device)
        stack, both = (
            STACKS[cell](UNITS, UNITS, LAYERS, bidirectional=two, device=options.device)
            for two in (False, True)
        )
        delayed = DelayedRNN.from_stack(stack)
        with torch.no_grad():
            gap = (delayed(inputs) - stack(inputs)[0]).abs().max()
        assert gap < (1e-2 if cuda else 1e-4), f"the outputs differ by {gap}"
        path = "PyTorch" if choose_stepper(cell, UNITS, inputs) is REFERENCE else "Triton"
        for graph in (False, True) if cuda else (False,):
            times = []
            for module in delayed, stack, both:
                run = training_pass(module, inputs)
                times.append(
                    milliseconds(captured(run) if graph else run, options.device, options.seconds)
                )
            ours, *theirs = times
            cells = [each for peer in theirs for each in (f"{peer:.1f}", f"{peer / ours:.2f}x")]
            row(cell, batch, steps, path + ", graph" * graph, f"{ours:.1f}", *cells)


if __name__ == "__main__":
    main()
