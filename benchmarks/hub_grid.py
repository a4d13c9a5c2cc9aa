"""Times the labelling grid with a small pool and with a full one. Run it as `python -m benchmarks.hub_grid`."""

import statistics
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import print_table
from edge.hub.storage.labels import ModelAnswer
from edge.hub.storage.pool import MAX_PICTURES_PER_CROP, Picture, StoredGuess
from edge.hub.storage.stores import Stores
from tests.broker import Mosquitto, Subscriber
from tests.device import leaf_jpeg
from tests.edge.hub.helpers import hub_in_thread, publish_device

FEATURES = 1280
CLUSTERS = 40
PAGE_PICTURES = 24
ROUNDS = 5


def main() -> None:
    rows = [
        (str(size), *(f"{1000 * seconds:.0f}" for seconds in _time_grid(size))) for size in (500, MAX_PICTURES_PER_CROP)
    ]
    print_table(("Pictures", "Ordering a page, ms", "Saving a page, ms"), rows)


def _time_grid(size: int) -> tuple[float, float]:
    """Return the median seconds to load a page of the grid, and to label all of it."""
    loads, saves = [], []
    with TemporaryDirectory() as name:
        folder = Path(name)
        _fill_pool(folder / "state", size)
        with (
            Mosquitto(folder) as broker,
            Subscriber(broker.port, "none") as publisher,
            hub_in_thread(folder, broker.port) as hub,
        ):
            publish_device(publisher, commands=[])
            hub.card(lambda card: card["crop"])
            for _ in range(ROUNDS):
                started = time.perf_counter()
                pictures = hub.get(f"/api/devices/bed/grid?count={PAGE_PICTURES}").json()["pictures"]
                loaded = time.perf_counter()
                answers = [{"held": picture["key"], "answer": picture["guess"]["answer"]} for picture in pictures]
                assert hub.post("/api/devices/bed/labels", {"answers": answers}).status == 200
                loads.append(loaded - started)
                saves.append(time.perf_counter() - loaded)
    return statistics.median(loads), statistics.median(saves)


def _fill_pool(state: Path, size: int) -> None:
    """Fill the pool with copies of one drawn leaf, whose features are made up."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(CLUSTERS, FEATURES))
    jpeg = leaf_jpeg()
    with closing(Stores(state, disk_mb=2000)) as stores:
        for number in range(size):
            picture = Picture.from_new("bed", f"collected/20270104-120000-a-{number}-unsure.jpg", "bean")
            features = (centres[number % CLUSTERS] + rng.normal(size=FEATURES)).astype("<f2").tobytes()
            said = ModelAnswer("model", "unsure")
            guess = StoredGuess(said=said, answer="healthy", confidence=rng.random(), features=features)
            stores.add_to_pool(picture, jpeg)
            stores.pool.add_guesses("model", [(picture.key, guess)])


if __name__ == "__main__":
    main()
