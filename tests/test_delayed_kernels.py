"""Triton decides at import whether it interprets, so those checks run this file as a script."""

import os
import subprocess
import sys
from importlib.util import find_spec
from unittest import mock

import pytest
import torch

from engine_plugins.models.delayed import DelayedRNN, choice, module
from engine_plugins.models.delayed.reference import REFERENCE
from engine_plugins.models.delayed.wavefront import GATES

CPU = torch.device("cpu")
needs_triton = pytest.mark.skipif(find_spec("triton") is None, reason="needs Triton")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def passes(delayed, inputs, lengths):
    outputs = delayed(inputs, lengths)
    by_all = torch.autograd.grad(outputs.square().sum(), [inputs, *delayed.parameters()])
    return outputs.detach(), *by_all


def compare(device, cell, hidden, layers, posts, steps):
    from engine_plugins.models.delayed.fused import FUSED

    torch.manual_seed(0)
    delayed = DelayedRNN(3, hidden, cell, layers, delay=layers).to(device)
    inputs = torch.randn(posts, steps, 3, device=device, requires_grad=True)
    lengths = torch.randint(1, steps + 1, (posts,), device=device)
    results = []
    for stepper in FUSED, REFERENCE:
        with mock.patch.object(module, "choose_stepper", return_value=stepper):
            results.append(passes(delayed, inputs, lengths))
    for found, wanted in zip(*results, strict=True):
        scale = wanted.abs().max().item() if wanted.numel() else 0
        torch.testing.assert_close(found, wanted, rtol=0, atol=1e-4 * scale)


def interpret():
    from engine_plugins.models.delayed import fused

    for cell in GATES:
        compare(CPU, cell, hidden=5, layers=2, posts=2, steps=9)
        compare(CPU, cell, hidden=40, layers=1, posts=17, steps=2)
    assert choice.checked_stepper("tanh", 8, CPU) is fused.FUSED

    def forgetful(cell, wave, weights, tape, slopes):
        fused._backward(cell, wave, weights, tape, slopes)
        slopes.state.zero_()

    with (
        mock.patch.object(fused, "FUSED", fused.FUSED._replace(backward=forgetful)),
        pytest.warns(UserWarning, match="failed its check"),
    ):
        assert choice.checked_stepper("tanh", 8, CPU) is REFERENCE


def compile_for_sm90():
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from engine_plugins.models.delayed import fused

    for cell, hidden, precision in [*((cell, 128, "ieee") for cell in GATES), ("tanh", 32, "tf32")]:
        torch.backends.cuda.matmul.fp32_precision = precision
        constants = fused.constants(cell, hidden)
        for kernel in fused.forward_kernel, fused.backward_kernel:
            types = {p.name: p.annotation_type or "*fp32" for p in kernel.params}
            types.update(dict.fromkeys(constants, "constexpr"))
            aligned = {
                (place,): [["tt.divisibility", 16]]
                for place, kind in enumerate(types.values())
                if kind == "*fp32"
            }
            source = ASTSource(kernel, types, constants, aligned)
            built = triton.compile(source, GPUTarget("cuda", 90, 32), fused.LAUNCH)
            assert built.asm["cubin"]
            assert built.metadata.shared <= 48 * 1024, "more shared memory than every GPU has"
            assert "mma" in built.asm["ptx"], "the tensor cores are unused"
            # With one slice to a product, a copy ahead of time could only come from a later step.
            assert hidden > 32 or "cp.async" not in built.asm["ptx"]


def run_alone(check, **variables):
    command = [sys.executable, __file__, check.__name__]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@needs_triton
def test_interpreted_kernels_equal_the_reference_and_wrong_ones_are_not_chosen():
    run_alone(interpret, TRITON_INTERPRET="1")


@needs_triton
def test_the_kernels_compile_for_sm90(tmp_path):
    run_alone(compile_for_sm90, TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path))


def test_without_triton_the_reference_is_used(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    assert choice.checked_stepper("lstm", 8, CPU) is REFERENCE


@needs_triton
@needs_cuda
@pytest.mark.parametrize("cell", GATES)
@pytest.mark.parametrize(
    "shape", [(5, 2, 2, 9), (40, 1, 17, 2), (128, 5, 250, 67), (256, 2, 33, 9)]
)
def test_on_cuda_the_kernels_are_chosen_and_equal_the_reference(cell, shape):
    assert choice.choose_stepper(cell, shape[0], torch.empty(0, device="cuda")) is not REFERENCE
    compare("cuda", cell, *shape)


@needs_cuda
@pytest.mark.parametrize("cell", GATES)
def test_a_cuda_graph_replays_both_passes_on_new_posts(cell):
    delayed = DelayedRNN(3, 32, cell, layers=3, delay=4).cuda()
    inputs = torch.randn(20, 12, 3, device="cuda", requires_grad=True)
    lengths = torch.full((20,), 12, device="cuda")
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        passes(delayed, inputs, lengths)
    with torch.cuda.graph(graph, stream=stream):
        found = passes(delayed, inputs, lengths)
    inputs.detach().normal_()
    lengths.random_(13)
    graph.replay()
    torch.testing.assert_close(found, passes(delayed, inputs, lengths))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
