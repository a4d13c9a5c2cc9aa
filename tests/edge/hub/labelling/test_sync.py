"""The grid with a made-up device of release 0.2.0, which gives no features."""

import base64
import json

from tests.broker import wait_until
from tests.device import leaf_jpeg
from tests.edge.hub.helpers import hub_in_thread, publish_device


def answer(publisher, command, number, **reply):
    request = publisher.wait_for(f"bed/command/{command}", number)[number - 1].json()
    publisher.publish(f"leafedge/bed/reply/{request['request']}", json.dumps({"ok": True} | reply))
    return request


def test_tiles_are_fetched_once_guessed_at_and_follow_their_frame(tmp_path, broker, publisher):
    names = [f"20200104-120000-a-1-{part}.jpg" for part in ("healthy", "tile01", "tile02", "tile03")]
    photos = [leaf_jpeg(seed=seed, size=(64, 48)) for seed in range(3)] + [b"no JPEG"]
    with hub_in_thread(tmp_path, broker.port) as hub:

        def read_grid(name="leaves"):
            return hub.get(f"/api/devices/bed/grid?list={name}").json()

        publish_device(publisher, collect=True)
        for number, (name, photo) in enumerate(zip(names, photos, strict=True), 1):
            answer(publisher, "collected", number, name=name, photo=base64.b64encode(photo).decode())
        assert answer(publisher, "collected", 5)["after"] == names[-1]
        assert read_grid()["counts"] == {"leaves": 2, "frames": 1, "labelled": 0}
        leaf = {"status": "diseased", "labels": ["bean_rust"], "confidence": 0.9}
        answer(publisher, "diagnose", 1, verdict=leaf, leaves=[leaf] * 3)
        wait_until(lambda: hub.call_in_loop(lambda hub: hub.stores.pool.read_guesses("model by colour")))
        assert [item["guess"]["names"] for item in read_grid()["pictures"]] == [["bean rust"]] * 2

        answers = [{"held": "bed/a-1", "answer": "healthy"}, {"held": "bed/a-1/tile02", "answer": "no_leaf"}]
        hub.post("/api/devices/bed/labels", {"answers": answers})
        labelled = {
            item["key"]: (item["label"]["answer"], item["inherited"]) for item in read_grid("labelled")["pictures"]
        }
        assert labelled == {
            "bed/a-1": ("healthy", False),
            "bed/a-1/tile01": ("healthy", True),
            "bed/a-1/tile02": ("no_leaf", False),
        }
        hub.post("/api/devices/bed/labels", {"answers": [{"held": "bed/a-1", "answer": None}]})
        assert read_grid()["counts"] == {"leaves": 1, "frames": 1, "labelled": 1}
    assert len(publisher.received("collected")) == 5
