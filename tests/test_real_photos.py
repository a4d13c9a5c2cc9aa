"""The bundled models on real photos, so that a ruined model cannot pass.

The photos are not in the repository. These tests are skipped unless LEAFEDGE_TEST_PHOTOS names a folder that holds:

    beans/test/<label>/*.jpg                     the 128 test photos of iBean
    blackgram/test/<label>/*.jpg                 140 photos of the Blackgram Plant Leaf Disease Dataset
    coffee/test.csv, coffee/images/<id>.jpg      the 302 test photos of BRACOL
    coffee/lesions/<id>.jpg, <id>_mask.png       the same leaves uncropped, and masks with the lesions in red
    not-leaves/*.jpg                             251 everyday objects, people and scenes

Each bound lies a little below the figure that the bundled model reaches, which is in the comment beside it.
"""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from leafedge import Diagnoser

ANSWERED = ("healthy", "diseased")
COFFEE_LABELS = ("miner", "rust", "phoma", "cercospora")
HOTSPOT_TOLERANCE_PIXELS = 8


@pytest.fixture(scope="module")
def photos():
    folder = os.environ.get("LEAFEDGE_TEST_PHOTOS")
    if not folder:
        pytest.skip("LEAFEDGE_TEST_PHOTOS does not name a folder of real photos")
    return Path(folder)


@pytest.mark.parametrize(
    ("model", "count", "min_right", "max_wrong"), [("beans", 128, 112, 2), ("blackgram", 140, 127, 2)]
)
def test_a_single_label_model_answers_most_test_photos_correctly(photos, model, count, min_right, max_wrong):
    diagnoser = Diagnoser(model)
    paths = sorted(photos.glob(f"{model}/test/*/*.jpg"))
    assert len(paths) == count
    correct = []
    for path in paths:
        diagnosis = diagnoser.diagnose(path)
        if diagnosis.status in ANSWERED:
            correct.append((diagnosis.labels or ["healthy"]) == [path.parent.name])
    assert correct.count(True) >= min_right  # 115 and 131
    assert correct.count(False) <= max_wrong  # 1 and 1


def test_beans_declines_the_leaves_of_black_gram(photos):
    diagnoses = list(Diagnoser("beans").diagnose_many(photos / "blackgram/test"))
    assert sum(diagnosis.status in ANSWERED for diagnosis in diagnoses) <= 14  # 10 of 140
    assert sum(diagnosis.reason == "unfamiliar" for diagnosis in diagnoses) >= 70


def test_a_diseased_coffee_leaf_is_not_healthy_when_the_phone_is_upright(photos):
    diagnoser = Diagnoser("coffee")
    with (photos / "coffee/test.csv").open(newline="") as table:
        rusty = [row["id"] for row in csv.DictReader(table) if row["rust"] == "1"]
    statuses = []
    for name in rusty:
        with Image.open(photos / f"coffee/images/{name}.jpg") as image:
            statuses.append(diagnoser.diagnose(image.rotate(90, expand=True)).status)
    assert "healthy" not in statuses
    assert statuses.count("diseased") >= 84  # Of 88.


def test_coffee_finds_each_disease_in_its_test_photos(photos):
    diagnoser = Diagnoser("coffee")
    with (photos / "coffee/test.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 302
    diagnoses = [diagnoser.diagnose(photos / "coffee/images" / f"{row['id']}.jpg") for row in rows]
    truth = np.array([[row[label] == "1" for label in COFFEE_LABELS] for row in rows])
    found = np.array([[label in diagnosis.labels for label in COFFEE_LABELS] for diagnosis in diagnoses])
    statuses = np.array([diagnosis.status for diagnosis in diagnoses])

    answered = np.isin(statuses, ANSWERED)
    assert answered.sum() >= 280  # 288
    assert (answered & (found == truth).all(axis=1)).sum() >= 238  # 243 with every label correct
    assert (truth.any(axis=1) & (statuses == "healthy")).sum() <= 2  # No diseased leaf is called healthy.
    recall = (found & truth).sum(axis=0) / truth.sum(axis=0)
    assert (recall >= [0.87, 0.92, 0.86, 0.55]).all(), recall  # 0.90, 0.95, 0.90 and 0.60


@pytest.mark.parametrize("model", ["beans", "blackgram", "coffee"])
def test_photos_without_a_leaf_are_declined(photos, model):
    diagnoser = Diagnoser(model)
    paths = sorted(photos.glob("not-leaves/*.jpg"))[1::2]  # The other half served to choose settings.
    assert len(paths) == 125
    answered = [path.name for path in paths if diagnoser.diagnose(path).status in ANSWERED]
    assert len(answered) <= 2, answered  # 0


def test_coffee_hotspot_lies_on_a_lesion(photos):
    diagnoser = Diagnoser("coffee")
    hits = []
    for path in sorted(photos.glob("coffee/lesions/*.jpg"))[1::2]:  # The other half served to choose settings.
        with Image.open(path.with_name(f"{path.stem}_mask.png")) as image:
            mask = np.asarray(image.convert("RGB"))
        rows, columns = np.nonzero((mask[..., 0] > 127) & (mask[..., 1] < 128))
        if rows.size:
            x, y = diagnoser.diagnose(path).hotspot
            distances = np.hypot(columns - x * mask.shape[1], rows - y * mask.shape[0])
            hits.append(distances.min() <= HOTSPOT_TOLERANCE_PIXELS)
    assert len(hits) == 127
    assert sum(hits) >= 121  # 127; the middle of the photo would score 27
