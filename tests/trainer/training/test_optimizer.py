import pytest

from trainer.recipes.schema import Schedule
from trainer.training.optimizer import compute_learning_rate


def test_the_rate_ramps_holds_and_decays_scaled_by_replicas():
    schedule = Schedule(rate=1e-3, start=1e-5, ramp=0.2, hold=0.2, decay="exponential", floor=4e-5)
    rates = [compute_learning_rate(schedule, progress, [], replicas=4) for progress in (0, 0.2, 0.4, 0.7, 1)]
    assert rates == pytest.approx([1e-5, 4e-3, 4e-3, 4e-4, 4e-5])


def test_the_rate_halves_on_each_plateau_down_to_its_floor():
    schedule = Schedule(rate=1e-3, ramp=0, decay="plateau", patience=2, floor=2e-4)
    losses = [3, 2, 2, 2, 1, 1, 1, 1, 1]
    rates = [compute_learning_rate(schedule, 0.5, losses[:epochs]) for epochs in (3, 4, 6, 7, 9)]
    assert rates == pytest.approx([1e-3, 5e-4, 5e-4, 2.5e-4, 2e-4])
