import csv
import json
import os
from contextlib import closing

import pytest

from edge.hub.storage.labels import make_label
from edge.hub.storage.stores import Stores
from tests.cli import leafedge
from tests.device import leaf_jpeg
from tests.edge.hub.helpers import make_diagnosis, make_health

COFFEE = {"crop": "coffee", "labels": ["miner", "Leaf rust", "phoma"], "healthy_labels": [], "multi_label": True}


@pytest.fixture
def stores(tmp_path):
    (tmp_path / "hub.yaml").write_text("hub: {port: 0}\n")
    with closing(Stores(tmp_path / "state", disk_mb=20)) as stores:
        yield stores


@pytest.fixture
def export(tmp_path):
    return lambda *arguments, **options: (
        leafedge("export", *arguments, "--config", tmp_path / "hub.yaml", **options).output
    )


def add_label(stores, device, answer, *diseases, **model):
    number = stores.labels.count() + 1
    label = make_label(make_health(**model), answer, diseases)
    stores.labels.add(device, f"a-{number}", label, leaf_jpeg(seed=number, size=(96, 72)), budget_bytes=10**8)


def test_inspect_reads_each_crops_set_and_something_else_stays_out(tmp_path, stores, export):
    for answer in (["healthy"], ["diseased", "bean_rust"], ["diseased", "bean_rust"], ["other"]):
        add_label(stores, "bed", *answer)
    for answer in (["healthy"], ["diseased", "miner", "Leaf rust"], ["diseased", "miner"], ["other"]):
        add_label(stores, "hill", *answer, **COFFEE)
    assert "bean.something-else: 1 photo; sort them" in export("photos", tmp_path / "out")
    bean, coffee = (
        json.loads(leafedge("inspect", tmp_path / "out" / crop, "--json").stdout) for crop in ("bean", "coffee")
    )
    assert (bean["labels"], bean["multi_label"]) == ({"bean_rust": 2, "healthy": 1}, False)
    assert (coffee["labels"], coffee["multi_label"]) == ({"miner": 2, "Leaf_rust": 1, "phoma": 0}, True)
    assert (coffee["photos"], coffee["no_label"], coffee["question"]) == (3, 1, None)
    assert "already holds files" in export("photos", tmp_path / "out", status=1)


def test_names_from_a_device_stay_inside_the_folder_and_out_of_formulas(tmp_path, stores, export):
    add_label(stores, "bed", "diseased", "../../up", crop="/../..", labels=["../../up"])
    add_label(stores, "bed", "diseased", "=1+1", crop="é" * 300, labels=["=1+1", "-x"], multi_label=True)
    export("photos", tmp_path / "deep/out")
    assert [photo.relative_to(tmp_path).parts[:2] for photo in tmp_path.rglob("*.jpg")] == [("deep", "out")] * 2
    assert next(tmp_path.rglob("labels.csv")).read_text().startswith("image,1_1,x\n")


def test_history_is_whole_in_order_and_safe_in_a_spreadsheet(tmp_path, stores, export):
    stores.history.add_diagnoses("bed", [make_diagnosis(f"a-{number}") for number in range(1200, 0, -1)])
    stores.history.add_diagnoses("hill", [make_diagnosis("b-1", 5, "diseased", "=1+1", "@x", source='-2,"\n+é.jpg')])
    add_label(stores, "bed", "diseased", "bean_rust")
    export("history", tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        *bed, hill = csv.DictReader(file)
    assert [row["id"] for row in bed] == [f"a-{number}" for number in range(1, 1201)]
    assert (bed[0]["farmer_says"], bed[1]["farmer_says"]) == ("bean_rust", "")
    assert (hill["labels"], hill["source"]) == ("'=1+1;'@x", "'-2,'\"\n'+é.jpg")
    export("history", tmp_path / "bed.csv", "--device", "bed")
    assert len((tmp_path / "bed.csv").read_text().splitlines()) == 1201
    assert "no history of 'nobody'" in export("history", tmp_path / "none.csv", "--device", "nobody", status=1)
    assert "already exists" in export("history", tmp_path / "all.csv", status=1)


def test_nothing_labelled_is_said_in_one_line(tmp_path, stores, export):
    assert "no photo is labelled yet" in export("photos", tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_under_sudo_the_export_belongs_to_whoever_asked(tmp_path, stores, export, monkeypatch):
    for name in ("SUDO_UID", "SUDO_GID"):
        monkeypatch.setenv(name, "4321")
    add_label(stores, "bed", "healthy")
    export("photos", tmp_path / "out/photos")
    export("history", tmp_path / "out/history.csv")
    assert {path.stat().st_uid for path in (tmp_path / "out", *(tmp_path / "out").rglob("*"))} == {4321}
