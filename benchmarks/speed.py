"""Times leafedge against its peers on one thread, and then as a whole process on one core and on two."""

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

from benchmarks.measuring import LEAFEDGE, Cost, Target, print_table, print_targets, time_command
from benchmarks.peers import INPUT_SIZE, PhotoInput, make_densenet_overlay, make_mobilenet_peers, make_opencv_peer
from benchmarks.stock import convert_run_stock, load_interpreter, make_classifier
from converter.importers.source import from_run
from edge.bench import time_interleaved
from edge.vision.framing import Framing
from edge.vision.model_file import load_model
from edge.vision.overlay import OVERLAY_SIDE, draw_overlay
from edge.vision.photo import Pixels, encode_jpeg, find_photos, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser
from trainer.backend import tf
from trainer.run import Run

BARE_SCRIPT = """
import sys, cv2
from ai_edge_litert.interpreter import Interpreter
network = Interpreter(sys.argv[1]); network.allocate_tensors()
image = cv2.resize(cv2.imread(sys.argv[2]), (224, 224))[None, ..., ::-1]
network.set_tensor(network.get_input_details()[0]["index"], image); network.invoke()
"""


def keep_only_logits(network: bytes) -> bytes:
    """Return the network without its other outputs, and without the operators that only those need."""
    model = schema.ModelT.InitFromPackedBuf(network)
    graph = model.subgraphs[0]
    (signature,) = model.signatureDefs
    signature.outputs = signature.outputs[:1]
    graph.outputs = [signature.outputs[0].tensorIndex]
    needed = set(graph.outputs)
    kept = []
    for operator in reversed(graph.operators):
        if needed & set(operator.outputs):
            needed |= set(operator.inputs)
            kept.insert(0, operator)
    graph.operators = kept
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def compare_with_peers(
    diagnoser: Diagnoser, stock: bytes, baseline: Path, photos: list[Path], large: Path, folder: Path
) -> list[Target]:
    """Time each pipeline from a photo to an answer, at four photo sizes, and count the peers' correct answers."""
    calibration = [Framing(INPUT_SIZE, "stretch").read(photo) for photo in photos[::4]]
    peers = make_mobilenet_peers(stock, from_run(baseline).graph, calibration, folder)
    pixels = read_photo(large)
    huge = folder / "12mp.jpg"
    huge.write_bytes(encode_jpeg(cv2.resize(pixels, (4000, 3000), interpolation=cv2.INTER_CUBIC), quality=92))
    sources: dict[str, PhotoInput] = {
        "288 px JPEG": photos[0],
        "1080p frame": resize(pixels, (1920, 1080)),
        "3 MP JPEG": large,
        "12 MP JPEG": huge,
    }
    pipelines = {
        "leafedge": lambda source: diagnoser.diagnose(source).heatmap,
        **peers,
        "OpenCV + LiteRT, aliasing, reduced decoding": make_opencv_peer(
            make_classifier(load_interpreter(stock)), cv2.INTER_LINEAR, reduced=True
        ),
    }
    ms = {}
    for size, source in sources.items():
        jobs = {name: partial(pipeline, source) for name, pipeline in pipelines.items()}
        ms[size] = time_interleaved(jobs, rounds=12, repeats=5)

    truth = {photo: diagnoser.card.task.labels.index(photo.parent.name) for photo in photos}
    correct = {name: sum(peer(photo) == truth[photo] for photo in photos) for name, peer in peers.items()}
    print_table(
        ("Milliseconds", *sources, f"Right of {len(photos)}"),
        [(name, *(f"{ms[size][name]:.2f}" for size in sources), correct.get(name, "")) for name in pipelines],
    )
    targets = []
    for size in list(sources)[1:]:
        speedup = min(ms[size][name] for name in peers) / ms[size]["leafedge"]
        targets.append((f"Twice the fastest peer's speed: {size}", f"{speedup:.2f}x", speedup >= 2))
    return targets


def time_overlay(diagnoser: Diagnoser, frame: Pixels) -> Target:
    """Time the path from a frame to its overlay JPEG, against DenseNet-121 with Grad-CAM."""
    assert diagnoser.diagnose(frame).labels, "a frame with nothing to mark would be unfairly quick"
    jobs = {
        "ours": lambda: encode_jpeg(draw_overlay(frame, diagnoser.diagnose(frame)), quality=80),
        "densenet": partial(make_densenet_overlay(len(diagnoser.card.task.labels), OVERLAY_SIDE), frame),
    }
    ms = time_interleaved(jobs, rounds=6, repeats=3)
    speedup = ms["densenet"] / ms["ours"]
    measured = f"{speedup:.0f}x ({ms['ours']:.1f} ms, {ms['densenet']:.0f} ms)"
    return "Frame to overlay: 40 times DenseNet-121's speed", measured, speedup >= 40


def time_heatmap_and_checks(diagnoser: Diagnoser, leaf: Pixels) -> Target:
    """Measure what the heat map and the checks add to an inference that gives only logits."""
    image = resize(leaf, diagnoser.card.input_size)
    classify = make_classifier(load_interpreter(keep_only_logits(load_model("beans").network)))
    ms = time_interleaved({"bare": partial(classify, image), "all": partial(diagnoser.diagnose, image)}, rounds=60)
    overhead = ms["all"] / ms["bare"] - 1
    measured = f"{overhead:.0%} of {ms['bare']:.2f} ms"
    return "Heat map and checks: at most 15% of a bare inference", measured, overhead <= 0.15


def time_startup(stock: bytes, photo: Path, folder: Path) -> list[Target]:
    """Time whole processes: `leafedge diagnose` against a bare script, and `leafedge --help`."""
    (folder / "stock.tflite").write_bytes(stock)
    commands = {
        "ours": [LEAFEDGE, "diagnose", photo],
        "script": [sys.executable, "-c", BARE_SCRIPT, folder / "stock.tflite", photo],
        "help": [LEAFEDGE, "--help"],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    ms = time_interleaved({name: partial(run, command) for name, command in commands.items()}, rounds=8, repeats=2)
    ratio = ms["ours"] / ms["script"]
    measured = f"{ratio:.2f}x ({ms['ours']:.0f} ms, {ms['script']:.0f} ms)"
    return [
        ("One photo: at most 1.5 times a bare script", measured, ratio <= 1.5),
        ("--help under 150 ms", f"{ms['help']:.0f} ms", ms["help"] < 150),
    ]


def diagnose_copies(photo: Path, folder: Path, *, count: int, cores: int) -> Cost:
    """Run `leafedge diagnose` on a folder of `count` links to one photo."""
    copies = folder / f"{photo.stem}-{count}"
    if not copies.exists():
        copies.mkdir()
        for number in range(count):
            (copies / f"{number}.jpg").symlink_to(photo.absolute())
    return time_command("diagnose", copies, cores=cores)


def time_folders(small: Path, large: Path, folder: Path) -> list[Target]:
    """Measure what a second core gains on a folder of photos, and whether memory grows with their number."""
    targets = []
    for name, photo in {"288 px": small, "3 MP": large}.items():
        rounds = [
            [diagnose_copies(photo, folder, count=1000, cores=cores).seconds for cores in (1, 2)] for _ in range(3)
        ]
        one_core, two_cores = np.median(rounds, axis=0)
        measured = f"{one_core / two_cores:.2f}x ({one_core:.2f} s, {two_cores:.2f} s)"
        targets.append((f"1,000 photos of {name}: two cores 1.7 times one", measured, one_core >= 1.7 * two_cores))
    few_mb = diagnose_copies(small, folder, count=1000, cores=2).peak_mb
    many_mb = diagnose_copies(small, folder, count=10_000, cores=2).peak_mb
    measured = f"{few_mb:.0f} MB, {many_mb:.0f} MB"
    return [*targets, ("Flat memory: 1,000 and 10,000 photos", measured, many_mb < 1.1 * few_mb)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leaves", type=Path, help="bean photos in class folders")
    parser.add_argument("large", type=Path, help="a JPEG of about 3 megapixels")
    parser.add_argument("baseline", type=Path, help="a mobilenet-v2 run on beans")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    diagnoser = Diagnoser("beans")
    stock = convert_run_stock(Run(arguments.baseline))
    photos = list(find_photos(arguments.leaves))
    leaves = [read_photo(photo) for photo in photos[:12]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        targets = compare_with_peers(diagnoser, stock, arguments.baseline, photos, arguments.large, folder)
        targets.append(time_overlay(diagnoser, resize(leaves[0], (1920, 1080))))
        targets.append(time_heatmap_and_checks(diagnoser, leaves[0]))
        targets += time_startup(stock, photos[0], folder)
        targets += time_folders(photos[0], arguments.large, folder)
    print_targets(targets)


if __name__ == "__main__":
    main()
