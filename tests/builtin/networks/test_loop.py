import numpy as np
import pytest
import torch
from torch import nn

import sersplat
from sersplat import demo, kernels
from sersplat.builtin.networks.history import training_curves
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import choose_device, limited_threads, seeded
from sersplat.builtin.networks.weights import load_weights, save_weights
from sersplat.errors import InputError, SersplatWarning, UsageError

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def run(device="cpu", seed=0, stop_at=None, scores=None, scale=1.0, **settings):
    """A small adversarial pair. Returns its weights, its history and the steps that were taken."""
    device, taken = choose_device(device), []
    with seeded(seed, device):
        maker = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 2))
        pair = nn.ModuleDict({"maker": maker, "critic": nn.Linear(2, 1)}).to(device)
    optimisers = {name: torch.optim.AdamW(part.parameters(), 0.01) for name, part in pair.items()}

    def step(number, rng):
        if number == stop_at:
            raise KeyboardInterrupt
        taken.append(number)
        made = pair["maker"](torch.randn(16, 3, device=device) * rng.uniform(1, 2))
        descend(optimisers["critic"], critic := pair["critic"](made.detach()).square().mean() * scale)
        descend(optimisers["maker"], loss := (pair["critic"](made) - 1).square().mean(), clip=1)
        return {"critic": critic, "maker": loss}

    score = scores and (lambda: scores[taken[-1] // 3])
    settings = {"steps": 11, "schedule": cosine(0.1, 0.2)} | settings
    history = train("pair", pair, optimisers, step, seed=seed, every=3, score=score, **settings)
    return save_weights(pair), history, taken


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize("scores", [None, [3, 1, 2, 0], [0, 1, 3, 2]])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, device, scores):
    with pytest.raises(KeyboardInterrupt):
        run(device, scores=scores, scratch=tmp_path, stop_at=7)
    *resumed, taken = run(device, scores=scores, scratch=tmp_path)
    assert taken == [6, 7, 8, 9, 10]
    np.testing.assert_equal(resumed, list(run(device, scores=scores)[:2]))


def test_a_damaged_checkpoint_starts_the_run_again(tmp_path):
    weights = run(scratch=tmp_path)[0]
    (checkpoint,) = tmp_path.iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    with pytest.warns(SersplatWarning, match="damaged"):
        np.testing.assert_equal(run(scratch=tmp_path)[0], weights)


def test_the_best_checkpoint_is_kept_and_the_history_becomes_curves():
    weights, history, _ = run(scores=[0, 5, 1, 2], schedule=lambda _: 1)
    np.testing.assert_equal(weights, run(steps=6, schedule=lambda _: 1)[0])
    losses, scores = training_curves("pair", history)
    assert list(losses.series) == ["critic", "maker"]
    np.testing.assert_equal(scores.series["score"], ([3, 6, 9, 11], [0, 5, 1, 2]))


def test_only_the_seed_counts_and_the_users_random_numbers_are_left_alone():
    torch.manual_seed(1)
    before, first = torch.get_rng_state(), run()[1]
    assert torch.equal(before, torch.get_rng_state())
    torch.manual_seed(2)
    with torch.no_grad():
        assert run()[1] == first != run(seed=1)[1]


def test_divergence_is_an_error():
    with pytest.raises(UsageError, match="diverged"):
        run(scale=float("nan"))


def test_the_schedule_is_torchs_cosine_annealing():
    optimiser = torch.optim.SGD([torch.zeros(1)], 1e-3)
    theirs = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 20, 1e-5)
    for step in range(20):
        assert 1e-3 * cosine(0.01)(step / 20) == pytest.approx(theirs.get_last_lr()[0])
        optimiser.step()
        theirs.step()


def test_missing_cuda_is_a_clear_error_unless_the_choice_was_left_open(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    for name in ("cuda", "gpu"):
        with pytest.raises(UsageError, match="cpu"):
            sersplat.train(demo.library(1), ["rs_mlp"], device=name)


def test_torch_follows_the_thread_limit_and_is_put_back(monkeypatch):
    monkeypatch.setattr(kernels, "threads", lambda: 1)
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    with limited_threads():
        inside = torch.get_num_threads()
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (inside, after) == (1, 2)


def test_weights_of_another_shape_are_refused():
    with pytest.raises(InputError, match="train the method again"):
        load_weights(nn.Linear(2, 2), save_weights(nn.Linear(3, 2)))
