"""Photo to answer, beside a script of OpenCV and a stock int8 MobileNetV2; and what the maps and checks cost."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from benchmarks.measuring import interleaved, print_table, print_targets
from benchmarks.stock import loaded, stock_mobilenet_v2
from edge.vision.model_file import load_model
from edge.vision.photo import Pixels, encode_jpeg, find_photos, read_photo
from edge.vision.resize import resize
from leafedge import Diagnoser, Scan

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


def classifier(interpreter: Interpreter) -> Callable[[Pixels], int]:
    image, scores = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]

    def classify(pixels: Pixels) -> int:
        interpreter.set_tensor(image, pixels[None])
        interpreter.invoke()
        return int(interpreter.get_tensor(scores).argmax())

    return classify


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leaves", type=Path, help="a folder of bean photos")
    parser.add_argument("large", type=Path, help="a JPEG of about 3 megapixels")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    photos = list(find_photos(arguments.leaves))
    stock, diagnoser = stock_mobilenet_v2(photos, 3), Diagnoser("beans")
    peer, large = classifier(loaded(stock)), read_photo(arguments.large)

    def script(source: Pixels | Path, interpolation: int) -> int:
        if isinstance(source, Path):
            small = cv2.resize(cv2.imread(str(source)), (224, 224), interpolation=interpolation)
            return peer(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))
        return peer(cv2.resize(source, (224, 224), interpolation=interpolation))

    with tempfile.TemporaryDirectory() as scratch:
        huge, stock_path = Path(scratch, "12mp.jpg"), Path(scratch, "stock.tflite")
        huge.write_bytes(encode_jpeg(cv2.resize(large, (4000, 3000), interpolation=cv2.INTER_CUBIC), quality=92))
        stock_path.write_bytes(stock)
        sources = {"288 px JPEG": photos[0], "1080p frame": resize(large, (1920, 1080))}
        rows = []
        for name, source in (sources | {"3 MP JPEG": arguments.large, "12 MP JPEG": huge}).items():
            jobs = {str(way): partial(script, source, way) for way in (cv2.INTER_LINEAR, cv2.INTER_AREA)}
            ms = interleaved({"ours": partial(diagnoser.diagnose, source)} | jobs, rounds=8, repeats=5)
            rows.append((name, *(f"{value:.2f}" for value in ms.values())))
        commands = {
            "ours": ["-m", "leafedge", "diagnose", photos[0]],
            "script": ["-c", SCRIPT, stock_path, photos[0]],
            "folder": ["-m", "leafedge", "diagnose", *[arguments.leaves] * 8],
        }
        run = partial(subprocess.run, check=True, capture_output=True)
        whole = interleaved(
            {key: partial(run, [sys.executable, *it]) for key, it in commands.items()}, rounds=2, repeats=2
        )
    rows.append(("One photo, as a whole process", f"{whole['ours']:.0f}", f"{whole['script']:.0f}", ""))
    rows.append((f"{8 * len(photos):,} photos, as a whole process", f"{whole['folder']:.0f}", "", ""))
    leaves = [read_photo(photo) for photo in photos[:12]]
    canopy = resize(np.vstack([np.hstack(leaves[row : row + 4]) for row in (0, 4, 8)]), (1440, 1080))
    scans = {"Scan of 12 leaves, size given": Scan(0.35), "The same, size worked out": Scan()}
    ms = interleaved({name: partial(diagnoser.diagnose, canopy, scan=scan) for name, scan in scans.items()}, rounds=3)
    rows += [(name, f"{value:.0f}", "", "") for name, value in ms.items()]
    print_table(("Milliseconds", "leafedge", "Script, aliasing resize", "Script, area resize"), rows)

    image, bare = resize(leaves[0], (224, 224)), classifier(loaded(logits_only(load_model("beans").network)))
    ms = interleaved({"bare": partial(bare, image), "all": partial(diagnoser.diagnose, image)}, rounds=60)
    cost = ms["all"] / ms["bare"] - 1
    print_targets(
        [("Heat map and checks: at most 15% of a bare inference", f"{cost:.0%} of {ms['bare']:.2f} ms", cost <= 0.15)]
    )


if __name__ == "__main__":
    main()
