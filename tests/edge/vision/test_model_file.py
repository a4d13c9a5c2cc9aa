import json
import zipfile
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from edge.config.models import BUNDLED_MODELS_DIR, bundled_names
from edge.errors import ModelError
from edge.vision.model_file import ModelFile, load_model
from edge.vision.photo import read_photo
from leafedge import Diagnoser, Scan

RELEASED = Path(__file__).parents[2] / "released"
FILE = load_model("simulated")
CONTENT = FILE.to_bytes()


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_model_is_a_plain_tflite_that_passed_its_checks(name):
    runner = Interpreter(model_path=str(BUNDLED_MODELS_DIR / f"{name}.tflite")).get_signature_runner()
    assert runner.get_input_details()["image"]["dtype"].__name__ == "uint8"
    assert {"logits", "heatmaps"} <= set(runner.get_output_details())
    diagnoser = Diagnoser(name)
    assert diagnoser.runtime.coverage().partitions == 1
    assert diagnoser.card.measured.overridden == ()


def test_a_file_reads_back_whole():
    file = replace(FILE, edgetpu=b"compiled")
    assert ModelFile.from_bytes(file.to_bytes()) == file


def test_the_checks_keep_their_stored_names():
    with zipfile.ZipFile(BUNDLED_MODELS_DIR / "simulated.tflite") as archive:
        stored = json.loads(archive.read("card.json"))["checks"]
    read = msgspec.to_builtins(FILE.card.checks)
    assert {name: read[name] for name in stored} == stored


@given(st.one_of(st.integers(0, len(CONTENT) - 1), st.integers(len(FILE.network), len(CONTENT) - 1)))
def test_damage_is_refused_or_harmless(position):
    with pytest.raises(ModelError):
        ModelFile.from_bytes(CONTENT[:position])
    flipped = bytearray(CONTENT)
    flipped[position] ^= 0x10
    try:
        read = ModelFile.from_bytes(bytes(flipped))
    except ModelError:
        return
    assert read == FILE


def test_a_newer_format_asks_for_an_upgrade():
    newer = FILE.with_card(format=99)
    with pytest.raises(ModelError, match="upgrade leafedge"):
        ModelFile.from_bytes(newer.to_bytes())


def test_a_card_with_other_labels_is_refused():
    task = msgspec.structs.replace(FILE.card.task, labels=(*FILE.card.task.labels, "extra"))
    with pytest.raises(ModelError, match="another network"):
        Diagnoser(FILE.with_card(task=task))


def test_an_unknown_name_lists_the_bundled_models():
    with pytest.raises(ModelError, match="beans"):
        load_model("bens")


def test_model_file_2_keeps_its_answers():
    diagnoser = Diagnoser(RELEASED / "6e94122/model.tflite")
    assert diagnoser.card.format == 2
    expected = [json.loads(line) for line in (RELEASED / "6e94122/diagnoses.jsonl").read_text().splitlines()]
    diagnoses = [diagnoser.diagnose(RELEASED / "0.1.0" / each["source"]) for each in expected]
    for diagnosis, each in zip(diagnoses, expected, strict=True):
        assert diagnosis.scores == pytest.approx(each["scores"], abs=0.05)
    # Another CPU or OpenCV rounds a little differently, which can tip an answer that is close to its limit.
    assert sum(diagnosis.status != each["status"] for diagnosis, each in zip(diagnoses, expected, strict=True)) <= 1


@pytest.mark.parametrize("release", ["0.1.0", "6e94122"])
def test_an_older_model_file_scans_only_when_asked(release):
    diagnoser = Diagnoser(RELEASED / release / "model.tflite")
    leaves = [read_photo(path) for path in sorted((RELEASED / "0.1.0/run/photos/val").iterdir())]
    frame = np.vstack([np.hstack(leaves[start : start + 4]) for start in (0, 4, 8)])
    assert diagnoser.diagnose(frame).tiles is None
    assert diagnoser.diagnose(frame, scan=True).tiles.total >= 1
    tiles = diagnoser.diagnose(frame, scan=Scan(1 / 3)).tiles
    assert tiles.total == 12
    assert tiles.leaf >= 9
