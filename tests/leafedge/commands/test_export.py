import csv
import json
import os
import shlex
from contextlib import closing

import pytest

from edge.hub.storage.pool import Picture
from edge.hub.storage.stores import Stores
from tests.cli import leafedge
from tests.device import leaf_jpeg
from tests.edge.hub.helpers import make_diagnosis, save_label
from trainer.data.file_names import parse_day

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
    jpeg = leaf_jpeg(seed=number, size=(96, 72))
    save_label(stores, f"a-{number}", answer, *diseases, jpeg=jpeg, device=device, **model)


def test_inspect_reads_each_crops_set_and_something_else_stays_out(tmp_path, stores, export):
    for answer in (["healthy"], ["diseased", "bean_rust"], ["diseased", "bean_rust"], ["other"]):
        add_label(stores, "bed", *answer)
    for answer in (["healthy"], ["diseased", "miner", "Leaf rust"], ["diseased", "miner"], ["other"]):
        add_label(stores, "hill", *answer, **COFFEE)
    add_label(stores, "bed", "diseased", "bean_rust", "angular_leaf_spot")
    assert "bean.something-else: 2 photos; sort them" in export("photos", tmp_path / "out")
    bean, coffee = (
        json.loads(leafedge("inspect", tmp_path / "out" / crop, "--json").stdout) for crop in ("bean", "coffee")
    )
    assert (bean["labels"], bean["multi_label"]) == ({"bean_rust": 2, "healthy": 1}, False)
    assert (coffee["labels"], coffee["multi_label"]) == ({"miner": 2, "Leaf_rust": 1, "phoma": 0}, True)
    assert (coffee["photos"], coffee["no_label"], coffee["question"]) == (3, 1, None)
    assert "already holds files" in export("photos", tmp_path / "out", status=1)


def test_healthy_frame_takes_its_tiles_and_the_other_pictures_stay_unlabelled(tmp_path, stores, export):
    for frame in ("a-1", "a-2", "a-3"):
        for part in ("unsure", "tile01", "tile02", "tile03"):
            subject = f"collected/20270104-120000-{frame}-{part}.jpg"
            stores.add_to_pool(Picture.from_new("bed", subject, "bean"), f"{frame} {part}".encode())
    save_label(stores, "a-1", jpeg=b"a-1 photo")
    save_label(stores, "collected/20270104-120000-a-1-tile02.jpg", "no_leaf", jpeg=b"a-1 tile02")
    save_label(stores, "collected/20270104-120000-a-1-tile03.jpg", "diseased", "Halo blight", jpeg=b"a-1 tile03")
    save_label(stores, "collected/20270104-120000-a-2-unsure.jpg", "diseased", "bean_rust", jpeg=b"a-2 unsure")
    stores.history.add_diagnoses("bed", [make_diagnosis("a-1", 1_700_000_000)])
    out = tmp_path / "my farm"
    command = shlex.split(export("photos", out).splitlines()[-1])
    assert command[:7] == [
        "leafedge",
        "train",
        f"{out}/bean",
        "--from",
        "RUN",
        "--unlabelled",
        f"{out}/bean.unlabelled",
    ]
    assert {photo.read_text(): photo.parent.name for photo in out.glob("bean/*/*")} == {
        "a-1 photo": "healthy",
        "a-1 tile01": "healthy",
        "a-1 tile02": "no_leaf",
        "a-1 tile03": "Halo_blight",
        "a-2 unsure": "bean_rust",
    }
    assert sorted(photo.read_text()[:3] for photo in out.glob("bean.unlabelled/*")) == ["a-2"] * 3 + ["a-3"] * 4
    assert sorted(map(parse_day, out.glob("bean/healthy/*"))) == ["20231114", "20270104"]


def test_multi_label_table_gains_a_column_for_a_new_disease_and_for_no_leaf(tmp_path, stores, export):
    add_label(stores, "hill", "diseased", "miner", "झुलसा रोग", **COFFEE)
    add_label(stores, "hill", "no_leaf", **COFFEE)
    add_label(stores, "hill", "healthy", **COFFEE)
    export("photos", tmp_path / "out")
    found = json.loads(leafedge("inspect", tmp_path / "out/coffee", "--json").stdout)
    assert (found["labels"]["झुलसा_रोग"], found["labels"]["no_leaf"], found["no_leaf"]) == (1, 1, ["no_leaf"])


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
