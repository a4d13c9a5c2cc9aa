import pytest

from trainer.backend import keras


@pytest.fixture(autouse=True)
def seed_keras():
    """Give every test the same random weights and dropout, whichever tests ran before it."""
    keras.utils.set_random_seed(0)
