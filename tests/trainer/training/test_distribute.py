import json
import os
import subprocess
import sys

import numpy as np

from tests.broker import free_port
from trainer.networks.keras_file import load_keras
from trainer.run import Run

DEADLINE_SECONDS = 1200
"""It only stops workers that hang, so it leaves room for a busy machine."""


def start_worker(command, cluster, index):
    config = {"cluster": cluster, "task": {"type": "worker", "index": index}}
    return subprocess.Popen(command, env=os.environ | {"TF_CONFIG": json.dumps(config)})


def test_two_workers_end_with_the_same_weights_at_twice_the_rate(drawn, tmp_path):
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    command = [sys.executable, "-m", "leafedge", "train", drawn / "val", "--out", tmp_path / "run", "--size", "64"]
    command += ["--epochs", "2", "--set", "batch=8", "--set", "schedule={rate: 0.0005, decay: none}"]
    workers = [start_worker(command, cluster, index) for index in range(2)]
    try:
        assert [worker.wait(DEADLINE_SECONDS) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    first_run = Run(tmp_path / "run")
    first = load_keras(first_run.model)
    second = load_keras(Run(tmp_path / "run.replica-1").model)
    for one, other in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_array_equal(one, other)
    assert first.get_layer("head_logits").kernel.numpy().any()
    assert first_run.read_finished_settings().history[-1].rate == 0.001
