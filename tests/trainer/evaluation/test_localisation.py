import json
from pathlib import Path

import numpy as np
import pytest

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.card import Task
from leafedge import evaluate
from tests.cli import leafedge
from tests.trainer.data.drawn_sets import save_photo
from trainer.data.dataset import Box, Dataset
from trainer.evaluation.localisation import PlacedHeatmap, score_heatmaps


def test_heat_maps_are_scored_where_they_lie_on_the_photo():
    task = Task(labels=("rust", "healthy"), healthy=("healthy",))
    boxes = [(Box("Rust", (0.75, 0, 1, 0.5)), Box("healthy", (0, 0, 1, 1)))] * 3
    photos = Dataset((Path("a"),) * 3, task.labels, np.array([[True, False]] * 3), boxes=tuple(boxes))
    grid = np.array([[0.25, 1], [0, 0]], np.float32)
    maps = [PlacedHeatmap(grid, (0.5, 0, 1, 1)), PlacedHeatmap(grid, (0, 0, 0.5, 1)), None]
    score = score_heatmaps(photos, task, lambda *_: maps).by_label["rust"]
    assert (score.hits.right, score.hits.total, score.without_map) == (1, 3, 1)
    assert (score.heat_in_boxes, score.chance) == pytest.approx((0.8 / 3, 0.125))


def test_evaluate_scores_a_model_against_boxes_and_names_a_row_that_is_a_folder(tmp_path, rng):
    rows = ["image,label,xmin,ymin,xmax,ymax", "images,healthy,,,,"]
    for number in range(6):
        label = DISEASES[number % 2]
        leaf = draw_leaf(rng, [label], size=(300, 300))
        save_photo(tmp_path / f"images/{number}.jpg", leaf.pixels)
        x, y = leaf.spots[label]
        rows.append(",".join(map(str, [f"{number}.jpg", label, *np.clip([x - 0.2, y - 0.2, x + 0.2, y + 0.2], 0, 1)])))
    (tmp_path / "boxes.csv").write_text("\n".join(rows))
    (tmp_path / "images/images").mkdir()

    result = leafedge("evaluate", "simulated", tmp_path / "boxes.csv", "--json", status=1)
    assert "images: a folder, not a photo" in result.stderr
    scores = json.loads(result.stdout)["heatmaps"]
    assert (scores["maps"], set(scores["labels"])) == (6, set(DISEASES))
    assert scores["peak_in_box"] > 0.8 > 0.2 > scores["chance"]
    assert "Peak in a box" in str(evaluate("simulated", tmp_path / "boxes.csv"))
