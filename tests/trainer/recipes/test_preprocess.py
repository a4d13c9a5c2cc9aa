import numpy as np

from trainer.recipes.preprocess import Preprocess


def test_each_filter_does_its_job(rng):
    step = np.full((32, 32, 3), 60, np.uint8)
    step[:, 16:] = 200
    noisy = (step + rng.integers(0, 12, step.shape)).astype(np.uint8)
    assert Preprocess()(noisy) is noisy
    for smoother in (Preprocess(blur=3), Preprocess(denoise=10)):
        assert smoother(noisy)[:, :12].std() < noisy[:, :12].std() / 2
    assert set(np.unique(Preprocess(gain=2, lift=-130)(step))) == {0, 255}
    assert set(np.flatnonzero(Preprocess(edges=True)(step)[8, :, 0] == 255)) in ({15}, {16})
