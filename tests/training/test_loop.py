import random

import numpy as np
import pytest
import torch

from pyagc.models import LossOutput
from pyagc.training import Stage, Turn
from pyagc.training.loop import Trainer
from pyagc.training.optimizer import Stepper
from pyagc.training.resume import Checkpoint
from pyagc.utils import InputError
from pyagc.utils.runtime import Runtime
from tests.device_reads import device_reads
from tests.training.toys import Toy, feed, same_weights, train, two_stages

DEVICES = ["cpu"] + ["cuda:0"] * torch.cuda.is_available() + ["mps"] * torch.mps.is_available()


def scripted(model, losses, **options):
    """A stage with the given losses, in which `unused` falls by the learning rate each step."""
    values = iter(losses)
    turn = Turn(lambda _: (model.unused - model.unused.detach()).sum() + next(values))
    return Stage([turn], len(losses), lr=1.0, **options)


def test_it_takes_the_steps_of_a_plain_loop():
    ours, plain = Toy(), Toy()
    history = train(ours, [Stage([Turn(ours.loss)], 5, lr=0.1, weight_decay=0.01)])
    optimizers = [
        torch.optim.Adam(plain.layer.parameters(), 0.1, weight_decay=0.01),
        torch.optim.SparseAdam(plain.table.parameters(), 0.1),
    ]
    for recorded in history:
        plain.zero_grad()
        loss = plain.loss(torch.arange(65))
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        assert recorded == pytest.approx(loss.item(), rel=1e-5)
    assert len(history) == 5
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())


@pytest.mark.parametrize(("keep_best", "steps_kept"), [(True, 3), (False, 5)])
def test_patience_and_the_weights_of_the_lowest_loss(keep_best, steps_kept):
    model = Toy()
    stage = scripted(model, [5.0, 6.0, 2.0, 3.0, 2.0, 1.0], patience=2, keep_best=keep_best)
    assert train(model, [stage]) == [5, 6, 2, 3, 2]
    assert model.unused.item() == pytest.approx(1 - steps_kept, abs=1e-4)


def test_a_turn_changes_only_its_own_parameters():
    model, start = Toy(), Toy()
    train(model, [Stage([Turn(model.noisy_loss, model.critic.parameters())], 2)])
    assert model.layer.weight.equal(start.layer.weight)
    assert not model.critic.weight.equal(start.critic.weight)


def test_an_epoch_sees_every_node_in_even_batches_and_a_new_order():
    model, seen = Toy(), []
    history = train(model, [Stage([Turn(model.loss)], 9, max_batches=7)], feed(32, seen))
    assert [len(batch) for batch in seen] == [22] * 7
    assert len(history) == 3
    assert set(np.ravel(seen[:3])) == set(np.ravel(seen[3:6])) == set(range(65))
    assert seen[:3] != seen[3:6]


@pytest.mark.parametrize("loss", [float("nan"), float("inf")])
def test_a_loss_that_is_not_finite_is_an_error(loss):
    model = Toy()
    with pytest.raises(InputError, match=rf"the loss is {loss} in epoch 2\. Lower the setting lr"):
        train(model, [scripted(model, [1.0, loss, 1.0])])


@pytest.mark.parametrize(
    ("earlier", "error", "words"),
    [(float("nan"), InputError, "the loss is nan in epoch 2"), (2.0, ZeroDivisionError, "zero")],
)
def test_a_step_that_fails_after_a_divergence_reports_the_divergence(earlier, error, words):
    model, values = Toy(), iter([(1.0, 1), (earlier, 1), (1.0, 0)])

    def loss(_):
        value, divisor = next(values)
        return model.unused.sum() * (value / divisor)

    with pytest.raises(error, match=words):
        train(model, [Stage([Turn(loss)], 3)])


@pytest.mark.parametrize(
    ("batch_size", "keep_best", "n_reads"), [(None, False, 2), (None, True, 20), (22, True, 20)]
)
def test_losses_are_read_only_when_needed(batch_size, keep_best, n_reads, tmp_path):
    model, seen = Toy(), []

    def loss(nodes):
        seen.append(model.loss(nodes))
        return LossOutput(seen[-1], {"twice": 2 * seen[-1], "one": 1})

    turn = Turn(loss, list(model.layer.parameters()))
    trainer = Trainer(model, feed(batch_size), Runtime(), Checkpoint(tmp_path, dict, 600))
    with device_reads() as reads:
        history = trainer.fit([Stage([turn], 20, lr=0.1, keep_best=keep_best)])
    assert reads == ["tolist"] * n_reads
    assert history == pytest.approx(torch.stack(seen).view(20, -1).mean(1).tolist())
    assert trainer.terms == [{"total": each, "twice": 2 * each, "one": 1} for each in history]


@pytest.mark.parametrize("device", DEVICES)
def test_the_seed_decides_and_the_callers_generators_are_left_alone(device):
    def run(seed):
        model = Toy().to(device)
        model.table.sparse = device != "mps"
        history = train(model, two_stages(model), feed(32, device=device), seed=seed, device=device)
        return model, history

    def draws():
        return random.random(), np.random.rand(), torch.rand(1, device=device).item()

    def reseed():
        random.seed(1), np.random.seed(1), torch.manual_seed(1)

    reseed()
    first, history = run(0)
    after = draws()
    second, again = run(0)
    reseed()
    assert draws() == after
    assert again == pytest.approx(history, rel=1e-4)
    assert device != "cpu" or same_weights(first, second)
    assert run(1)[1] != pytest.approx(history, rel=1e-4)


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_multiplies_in_bfloat16_and_keeps_float32_weights(device):
    model, types = Toy().to(device), []
    model.table.sparse = False
    model.layer.register_forward_hook(lambda _, inputs, output: types.append(output.dtype))
    stages = [Stage([Turn(model.loss)], 3, lr=0.1)]
    history = train(model, stages, feed(device=device), device=device, mixed_precision=True)
    assert types == [torch.bfloat16] * 3
    assert model.layer.weight.dtype == torch.float32
    assert history[2] < history[0]


@pytest.mark.parametrize(
    ("name", "plain_class", "options"),
    [
        ("adamw", torch.optim.AdamW, {"betas": [0.5, 0.9]}),
        ("sgd", torch.optim.SGD, {"momentum": 0.9}),
        ("rmsprop", torch.optim.RMSprop, {}),
    ],
)
def test_optimiser_schedule_and_clipping_are_those_of_torch(name, plain_class, options):
    ours, plain = Toy(), Toy()
    settings = {"optimizer": name, "optimizer_options": options, "weight_decay": 0.1}
    settings |= {"lr": 0.1, "lr_schedule": "cosine", "clip_norm": 0.1}
    train(ours, [Stage([Turn(ours.loss, ours.layer.parameters())], 5, **settings)])
    optimizer = plain_class(plain.layer.parameters(), 0.1, weight_decay=0.1, **options)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 5)
    for _ in range(5):
        plain.zero_grad()
        plain.loss(torch.arange(65)).backward()
        assert torch.nn.utils.clip_grad_norm_(plain.layer.parameters(), 0.1) > 0.1
        optimizer.step()
        schedule.step()
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())


def test_work_for_the_meantime_comes_after_all_gradients_and_before_the_update():
    model, start, seen = Toy(), Toy(), []
    turn = Turn(model.loss)

    def meanwhile():
        seen.append((model.layer.weight.grad.clone(), same_weights(model, start)))

    loss = Stepper(model, turn, Stage([turn], 1), Runtime()).step(torch.arange(9), 1.0, meanwhile)
    ((gradient, unchanged),) = seen
    assert gradient.equal(model.layer.weight.grad)
    assert unchanged
    assert not same_weights(model, start)
    assert loss == start.loss(torch.arange(9))


def test_a_sparse_gradient_is_clipped_too():
    model, norms = Toy(), []
    model.after_step = lambda: norms.append(model.table.weight.grad.to_dense().norm().item())
    train(model, [Stage([Turn(model.loss)], 1, clip_norm=0.01)])
    assert norms == pytest.approx([0.01])


def test_the_rate_warms_up_and_falls_step_by_step():
    stage, batches = Stage([], 3, lr_schedule="linear", lr_warmup=1), feed(33)
    assert [batches.lr_factor(stage, step) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_a_model_hears_of_each_epoch_and_each_step():
    model, heard = Toy(), []
    model.before_epoch = heard.append
    model.after_step = lambda: heard.append(f"step, gradient {torch.is_grad_enabled()}")
    train(model, [Stage([Turn(model.loss)], epochs) for epochs in (2, 1)], feed(33))
    steps = ["step, gradient False"] * 2
    assert heard == [1, *steps, 2, *steps, 1, *steps]
