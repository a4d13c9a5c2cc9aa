"""leafedge beside its peers in one run, taking turns on one thread; and as a whole process, on one core and two."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from benchmarks.measuring import LEAFEDGE, Target, print_table, print_targets, timed
from benchmarks.peers import SIZE, Source, mobilenet_peers, opencv, paper_pipeline
from benchmarks.stock import classifier, loaded, stock_run
from converter.importers.source import from_run
from edge.bench import interleaved
from edge.vision.model_file import load_model
from edge.vision.overlay import OVERLAY_SIDE, draw_overlay
from edge.vision.photo import Pixels, encode_jpeg, find_photos, read_photo
from edge.vision.resize import read_input, resize
from leafedge import Diagnoser, Scan
from trainer.backend import tf
from trainer.run import Run

SCRIPT = """
import sys, cv2
from ai_edge_litert.interpreter import Interpreter
network = Interpreter(sys.argv[1]); network.allocate_tensors()
image = cv2.resize(cv2.imread(sys.argv[2]), (224, 224))[None, ..., ::-1]
network.set_tensor(network.get_input_details()[0]["index"], image); network.invoke()
"""


def logits_only(network: bytes) -> bytes:
    """The same network without the operators that only its other outputs need."""
    model = schema.ModelT.InitFromPackedBuf(network)
    graph, (signature,) = model.subgraphs[0], model.signatureDefs
    signature.outputs = signature.outputs[:1]
    graph.outputs = [signature.outputs[0].tensorIndex]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed & set(operator.outputs):
            needed |= set(operator.inputs)
            kept.insert(0, operator)
    graph.operators = kept
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def photo_to_answer(
    ours: Diagnoser, stock: bytes, baseline: Path, photos: list[Path], large: Path, folder: Path
) -> list[Target]:
    images, pixels = [read_input(photo, SIZE) for photo in photos], read_photo(large)
    peers = mobilenet_peers(stock, from_run(baseline).graph, images[::4], folder)
    (huge := folder / "12mp.jpg").write_bytes(
        encode_jpeg(cv2.resize(pixels, (4000, 3000), interpolation=cv2.INTER_CUBIC), quality=92)
    )
    sources: dict[str, Source] = {
        "288 px JPEG": photos[0],
        "1080p frame": resize(pixels, (1920, 1080)),
        "3 MP JPEG": large,
        "12 MP JPEG": huge,
    }
    tuned = opencv(classifier(loaded(stock)), cv2.INTER_LINEAR, reduced=True)
    rivals = {"leafedge": lambda source: ours.diagnose(source).heatmap, **peers, "The first, decoding reduced": tuned}
    ms = {
        name: interleaved({rival: partial(job, source) for rival, job in rivals.items()}, rounds=12, repeats=5)
        for name, source in sources.items()
    }
    truth = [ours.card.task.labels.index(photo.parent.name) for photo in photos]
    right = {
        name: sum(peer(photo) == label for photo, label in zip(photos, truth, strict=True))
        for name, peer in peers.items()
    }
    print_table(
        ("Milliseconds", *sources, f"Right of {len(photos)}"),
        [(rival, *(f"{ms[name][rival]:.2f}" for name in sources), right.get(rival, "")) for rival in rivals],
    )
    lead = {name: min(ms[name][peer] for peer in peers) / ms[name]["leafedge"] for name in list(sources)[1:]}
    return [(f"Twice the fastest peer's speed: {name}", f"{ratio:.2f}x", ratio >= 2) for name, ratio in lead.items()]


def overlays(ours: Diagnoser, frame: Pixels) -> list[Target]:
    assert ours.diagnose(frame).labels, "a frame with nothing to mark would flatter us"
    jobs = {
        "ours": lambda: encode_jpeg(draw_overlay(frame, ours.diagnose(frame)), quality=80),
        "paper": partial(paper_pipeline(len(ours.card.task.labels), OVERLAY_SIDE), frame),
    }
    ms = interleaved(jobs, rounds=6, repeats=3)
    ratio = ms["paper"] / ms["ours"]
    return [
        (
            "Frame to overlay: 40 times the paper's",
            f"{ratio:.0f}x ({ms['ours']:.1f} ms, {ms['paper']:.0f} ms)",
            ratio >= 40,
        )
    ]


def extras(ours: Diagnoser, leaves: list[Pixels]) -> list[Target]:
    canopy = resize(np.vstack([np.hstack(leaves[row : row + 4]) for row in (0, 4, 8)]), (1440, 1080))
    scans = {"size given": Scan(0.35), "size worked out": Scan()}
    ms = interleaved({name: partial(ours.diagnose, canopy, scan=scan) for name, scan in scans.items()}, rounds=3)
    print_table(("A scan of 12 leaves", "ms"), [(name, f"{taken:.0f}") for name, taken in ms.items()])
    image, bare = resize(leaves[0], ours.card.input_size), classifier(loaded(logits_only(load_model("beans").network)))
    ms = interleaved({"bare": partial(bare, image), "all": partial(ours.diagnose, image)}, rounds=60)
    cost = ms["all"] / ms["bare"] - 1
    return [
        ("Heat map and checks: at most 15% of a bare inference", f"{cost:.0%} of {ms['bare']:.2f} ms", cost <= 0.15)
    ]


def processes(stock: bytes, photos: list[Path], folder: Path) -> list[Target]:
    (folder / "stock.tflite").write_bytes(stock)
    commands = {
        "ours": [LEAFEDGE, "diagnose", photos[0]],
        "script": [sys.executable, "-c", SCRIPT, folder / "stock.tflite", photos[0]],
        "help": [LEAFEDGE, "--help"],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    ms = interleaved({name: partial(run, command) for name, command in commands.items()}, rounds=8, repeats=2)
    ratio = ms["ours"] / ms["script"]
    return [
        (
            "One photo: at most 1.5 times a bare script",
            f"{ratio:.2f}x ({ms['ours']:.0f} ms, {ms['script']:.0f} ms)",
            ratio <= 1.5,
        ),
        ("--help under 150 ms", f"{ms['help']:.0f} ms", ms["help"] < 150),
    ]


def folder_run(photo: Path, count: int, cores: int, folder: Path) -> tuple[float, float]:
    if not (copies := folder / f"{photo.stem}-{count}").exists():
        copies.mkdir()
        for number in range(count):
            (copies / f"{number}.jpg").symlink_to(photo.absolute())
    return timed("diagnose", copies, cores=cores)


def folders(small: Path, large: Path, folder: Path) -> list[Target]:
    targets = []
    for name, photo in {"288 px": small, "3 MP": large}.items():
        one, two = np.median(
            [[folder_run(photo, 1000, cores, folder)[0] for cores in (1, 2)] for _ in range(3)], axis=0
        )
        measured = f"{one / two:.2f}x ({one:.2f} s, {two:.2f} s)"
        targets.append((f"1,000 photos of {name}: two cores 1.7 times one", measured, one >= 1.7 * two))
    few, many = (folder_run(small, count, 2, folder)[1] for count in (1000, 10_000))
    return [*targets, ("Flat memory: 1,000 and 10,000 photos", f"{few:.0f} MB, {many:.0f} MB", many < 1.1 * few)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leaves", type=Path, help="bean photos in class folders")
    parser.add_argument("large", type=Path, help="a JPEG of about 3 megapixels")
    parser.add_argument("baseline", type=Path, help="a mobilenet-v2 run on beans")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    photos, ours, stock = list(find_photos(arguments.leaves)), Diagnoser("beans"), stock_run(Run(arguments.baseline))
    leaves = [read_photo(photo) for photo in photos[:12]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        targets = photo_to_answer(ours, stock, arguments.baseline, photos, arguments.large, folder)
        targets += overlays(ours, resize(leaves[0], (1920, 1080))) + extras(ours, leaves)
        print_targets(targets + processes(stock, photos, folder) + folders(photos[0], arguments.large, folder))


if __name__ == "__main__":
    main()
