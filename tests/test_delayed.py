import copy
import io

import pytest
import torch
from torch import nn
from torch.func import functional_call
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from engine_plugins.models.delayed import DelayedRNN

STACKS = {"tanh": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
each_cell = pytest.mark.parametrize("cell", STACKS)
each_device = pytest.mark.parametrize("device", ["cpu"] + ["cuda"] * torch.cuda.is_available())


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def assert_same(found, wanted, tolerance=1e-10):
    torch.testing.assert_close(found, wanted, rtol=0, atol=tolerance)


def gradients(module, inputs, lengths=None):
    return torch.autograd.grad(module(inputs, lengths).square().sum(), list(module.parameters()))


@each_cell
@each_device
@pytest.mark.parametrize(
    ("layers", "posts", "steps"), [(1, 3, 6), (2, 1, 1), (3, 4, 11), (5, 50, 7), (5, 130, 3)]
)
def test_outputs_and_gradients_equal_a_torch_stack_with_ragged_lengths(
    cell, device, layers, posts, steps
):
    stack = STACKS[cell](3, 4, layers, batch_first=True).to(device, torch.float64)
    delayed = DelayedRNN.from_stack(stack)
    inputs = torch.randn(posts, steps, 3, dtype=torch.float64, device=device, requires_grad=True)
    lengths = torch.randint(1, steps + 1, (posts,))
    packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
    wanted, _ = pad_packed_sequence(stack(packed)[0], batch_first=True, total_length=steps)
    found = delayed(inputs, lengths)
    assert_same(found, wanted)

    weights = torch.randn_like(wanted)
    assert_same(*(torch.autograd.grad(o, inputs, weights, True) for o in (found, wanted)))
    wanted.backward(weights)
    found.backward(weights)
    for layer, (below, recurrent, input_bias, recurrent_bias) in enumerate(stack.all_weights):
        ours = delayed.below_weight.grad[layer - 1] if layer else delayed.input_weight.grad
        assert_same(ours, below.grad)
        assert_same(delayed.recurrent_weight.grad[layer], recurrent.grad)
        assert_same(delayed.input_bias.grad[layer], input_bias.grad)
        assert_same(delayed.recurrent_bias.grad[layer], recurrent_bias.grad)


@each_cell
@pytest.mark.parametrize(("layers", "ahead"), [(1, 0), (1, 2), (1, 9), (3, 2)])
def test_a_delay_reads_a_stack_run_on_past_each_posts_own_end(cell, layers, ahead):
    stack = STACKS[cell](3, 4, layers).double()
    delayed = DelayedRNN(3, 4, cell, layers, delay=ahead + layers - 1).double()
    delayed.load_state_dict(DelayedRNN.from_stack(stack).state_dict())
    lengths = [5, 1, 0, 3]
    inputs = torch.randn(4, 5, 3, dtype=torch.float64)
    for post, length in zip(inputs, lengths, strict=True):
        post[length:] = torch.nan
    outputs = delayed(inputs, torch.tensor(lengths))
    for post, found, length in zip(inputs, outputs, lengths, strict=True):
        alone, _ = stack(nn.functional.pad(post[:length], (0, 0, 0, ahead + 1)))
        assert_same(found[:length], alone[ahead:-1])
        assert not found[length:].any()


@each_cell
@pytest.mark.parametrize(("layers", "delay"), [(1, 2), (3, 3)])
def test_the_backward_pass_agrees_with_finite_differences(cell, layers, delay):
    delayed = DelayedRNN(2, 2, cell, layers, delay).double()
    names = [name for name, _ in delayed.named_parameters()]

    def run(inputs, *weights):
        arguments = inputs, torch.tensor([4, 2])
        return functional_call(delayed, dict(zip(names, weights, strict=True)), arguments)

    inputs = torch.randn(2, 4, 2, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(run, (inputs, *delayed.parameters()))


def test_the_worked_example_needs_the_second_block_held_at_first():
    def outputs(module, *weights):
        for parameter, values in zip(module.parameters(), weights, strict=True):
            parameter.data = torch.tensor(values).view_as(parameter)
        return module(torch.tensor([[[1.0], [-1.0], [2.0]]]))[0, :, -1].tolist()

    held = outputs(DelayedRNN(1, 1, "tanh", 2), [0.5], [0.8], [-0.3, 0.4], [0.1, -0.2], [0.0, 0.0])
    assert held == pytest.approx([0.225686, -0.475202, 0.281340], abs=1e-6)
    dense = DelayedRNN(1, 2, "tanh", delay=1)
    free = outputs(dense, [0.5, 0], [], [[-0.3, 0], [0.8, 0.4]], [0.1, -0.2], [0.0, 0.0])
    assert free == pytest.approx([0.149559, -0.498433, 0.272761], abs=1e-6)


@pytest.mark.parametrize(("delay", "best"), [(0, 0.625), (1, 0.75), (3, 0.875), (5, 1.0)])
def test_reversal_reaches_the_best_accuracy_that_the_delay_allows(delay, best):
    model = nn.Sequential(DelayedRNN(4, 32, "lstm", delay=delay), nn.Linear(32, 4))
    optimizer = torch.optim.Adam(model.parameters(), 0.05, fused=True)
    rates = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, 400)
    for _ in range(400):
        symbols = torch.randint(4, (64, 6))
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(torch.eye(4)[symbols]).mT, symbols.flip(1)).backward()
        optimizer.step()
        rates.step()
    symbols = torch.cartesian_prod(*[torch.arange(4)] * 6)
    accuracy = (model(torch.eye(4)[symbols]).argmax(-1) == symbols.flip(1)).double().mean()
    assert best - 0.02 < accuracy <= best + 1e-9


@each_cell
def test_no_value_is_read_so_a_graph_can_capture_both_passes(cell):
    """Tensors on the meta device have shapes but no values."""
    with torch.device("meta"):
        delayed = DelayedRNN(3, 4, cell, layers=3, delay=4)
        inputs = torch.empty(2, 6, 3, requires_grad=True)
        outputs = delayed(inputs, torch.empty(2, dtype=torch.int64))
        (by_inputs,) = torch.autograd.grad(outputs.sum(), inputs)
    assert (outputs.shape, by_inputs.shape) == ((2, 6, 4), (2, 6, 3))


@each_cell
def test_reused_buffers_never_change_another_call(cell):
    delayed = DelayedRNN(3, 4, cell, layers=2).double()
    batches = [torch.randn(*shape, 3, dtype=torch.float64) for shape in [(2, 5), (4, 9), (1, 2)]]
    wanted = [gradients(copy.deepcopy(delayed), batch) for batch in batches]
    gradients(delayed.float(), batches[1].float())
    delayed.double()
    for _ in range(2):
        outputs = [delayed(batch) for batch in batches]
        kept = [output.clone() for output in outputs]
        for output, expected, batch in zip(outputs, wanted, batches, strict=True):
            found = torch.autograd.grad(output.square().sum(), list(delayed.parameters()))
            assert_same(found, expected)
            assert_same(gradients(delayed, batch), expected)
        assert_same(outputs, kept, 0)


def test_a_saved_module_holds_no_buffers_from_training():
    def size(module):
        torch.save(module, file := io.BytesIO())
        return file.tell()

    delayed = DelayedRNN(3, 4, "gru")
    before = size(delayed)
    gradients(delayed, torch.randn(50, 50, 3))
    assert size(delayed) == before


def test_it_keeps_its_own_precision_under_autocast():
    delayed, inputs = DelayedRNN(3, 4, layers=2), torch.randn(2, 5, 3).bfloat16()
    with torch.autocast("cpu"):
        found = delayed(inputs)
    assert_same(found, delayed(inputs.float()), 0)


def test_a_stack_without_biases_gains_none():
    stack, inputs = nn.GRU(3, 4, 2, bias=False), torch.randn(5, 2, 3)
    delayed = DelayedRNN.from_stack(stack)
    assert_same(delayed(inputs), stack(inputs)[0], 1e-6)
    learning = sum(weights.numel() for weights in delayed.parameters() if weights.requires_grad)
    assert learning == sum(weights.numel() for weights in stack.parameters())


@pytest.mark.parametrize("shape", [(0, 5), (2, 0)])
def test_no_posts_or_no_steps_give_an_empty_output(shape):
    assert DelayedRNN(3, 4, delay=2)(torch.empty(*shape, 3)).shape == (*shape, 4)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: DelayedRNN(3, 4, "relu"), "tanh, gru, lstm"),
        (lambda: DelayedRNN(3, 0), "at least 1"),
        (lambda: DelayedRNN(3, 4, layers=3, delay=1), "layers - 1 = 2"),
        (lambda: DelayedRNN(3, 4)(torch.empty(2, 5, 7)), "size 3"),
        (lambda: DelayedRNN(3, 4)(torch.empty(2, 5, 3), torch.tensor([5])), "2 lengths"),
        (lambda: DelayedRNN.from_stack(nn.LSTM(3, 4, bidirectional=True)), "one-way"),
        (lambda: DelayedRNN.from_stack(nn.LSTM(3, 4, proj_size=2)), "no projection"),
        (lambda: DelayedRNN.from_stack(nn.GRU(3, 4, 2, dropout=0.5)), "dropout"),
        (lambda: DelayedRNN.from_stack(nn.RNN(3, 4, nonlinearity="relu")), "tanh"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@pytest.mark.parametrize(("layers", "delay"), [(1, 2), (3, 2), (3, 4)])
def test_the_float32_lstm_on_a_cpu_equals_the_wavefront(layers, delay):
    torch.manual_seed(0)
    module = DelayedRNN(5, 8, "lstm", layers, delay)
    inputs, lengths, results = torch.randn(3, 7, 5), torch.tensor([7, 2, 4]), []
    for kind in torch.float32, torch.float64:
        outputs = module.to(kind)(inputs, lengths)
        learnt = [part for part in module.parameters() if part.numel()]
        slopes = torch.autograd.grad(outputs.square().sum(), learnt)
        results.append([part.float() for part in (outputs, *slopes)])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)
