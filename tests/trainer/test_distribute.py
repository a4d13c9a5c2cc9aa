import json
import os
import subprocess
import sys

import numpy as np

from tests.broker import free_port
from trainer.networks.keras_file import load_keras
from trainer.run import Run


def test_two_workers_end_with_the_same_weights_at_twice_the_rate(drawn, tmp_path):
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    command = [
        sys.executable,
        "-m",
        "leafedge",
        "train",
        drawn / "val",
        "--out",
        tmp_path / "run",
        "--size",
        "64",
    ]
    command += ["--epochs", "2", "--set", "batch=8", "--set", "schedule={rate: 0.0005, decay: none}"]
    workers = [
        subprocess.Popen(
            command,
            env=os.environ
            | {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})},
        )
        for index in range(2)
    ]
    try:
        assert [worker.wait(400) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    first, second = Run(tmp_path / "run"), Run(tmp_path / "run.replica-1")
    ours, theirs = load_keras(first.model), load_keras(second.model)
    for one, other in zip(ours.get_weights(), theirs.get_weights(), strict=True):
        np.testing.assert_array_equal(one, other)
    assert ours.get_layer("head_logits").kernel.numpy().any()
    assert first.finished().history[-1].rate == 0.001
