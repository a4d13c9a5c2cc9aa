"""The pipelines that leafedge is timed against. Each runs on one thread, and is set up as its users would do it."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from PIL import Image

from benchmarks.onnx_peer import make_onnx_session, to_nchw
from benchmarks.stock import load_interpreter, make_classifier
from converter.graph.ir import Graph
from edge.system.stderr import mute_stderr
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT
from trainer.backend import keras, tf

PhotoInput = Pixels | Path
Peer = Callable[[PhotoInput], int]
"""Takes a decoded frame or a file, and returns the index of the top label."""
INPUT_SIZE = (224, 224)


def make_opencv_peer(classify: Callable[[Pixels], int], interpolation: int, *, reduced: bool = False) -> Peer:
    """Build a pipeline that reads and resizes with OpenCV.

    With `reduced`, libjpeg decodes each file at the smallest scale that covers the input. The scale is cached for each
    file, as if the script's author knew its size.
    """

    @cache
    def choose_read_flag(path: Path) -> int:
        with Image.open(path) as header:
            shorter_side = min(header.size)
        for scale in (8, 4, 2):
            if reduced and shorter_side >= scale * INPUT_SIZE[0]:
                return getattr(cv2, f"IMREAD_REDUCED_COLOR_{scale}")
        return cv2.IMREAD_COLOR

    def answer(source: PhotoInput) -> int:
        if not isinstance(source, Path):
            return classify(cv2.resize(source, INPUT_SIZE, interpolation=interpolation))
        small = cv2.resize(cv2.imread(str(source), choose_read_flag(source)), INPUT_SIZE, interpolation=interpolation)
        return classify(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))

    return answer


def make_pillow_peer(classify: Callable[[Pixels], int]) -> Peer:
    def answer(source: PhotoInput) -> int:
        image = Image.open(source) if isinstance(source, Path) else Image.fromarray(source)
        return classify(np.asarray(image.resize(INPUT_SIZE, Image.Resampling.BILINEAR)))

    return answer


def make_mediapipe_peer(network: bytes) -> Peer:
    with mute_stderr():
        options = vision.ImageClassifierOptions(BaseOptions(model_asset_buffer=network), max_results=1)
        task = vision.ImageClassifier.create_from_options(options)

    def answer(source: PhotoInput) -> int:
        if isinstance(source, Path):
            image = mediapipe.Image.create_from_file(str(source))
        else:
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, source)
        return int(task.classify(image).classifications[0].categories[0].index)

    return answer


def make_mobilenet_peers(network: bytes, graph: Graph, images: Sequence[Pixels], folder: Path) -> dict[str, Peer]:
    """Build every peer around one MobileNetV2.

    `network` is its stock int8 file. `graph` is its float form, which `images` calibrate for ONNX Runtime.
    """
    classify_with_litert = make_classifier(load_interpreter(network))
    session = make_onnx_session(graph, images, folder)

    def classify_with_onnx(image: Pixels) -> int:
        return int(session.run(None, {INPUT: to_nchw(image)})[0].argmax())

    return {
        "OpenCV + LiteRT, aliasing": make_opencv_peer(classify_with_litert, cv2.INTER_LINEAR),
        "OpenCV + LiteRT, area resize": make_opencv_peer(classify_with_litert, cv2.INTER_AREA),
        "Pillow + LiteRT": make_pillow_peer(classify_with_litert),
        "MediaPipe": make_mediapipe_peer(network),
        "OpenCV + ONNX Runtime, aliasing": make_opencv_peer(classify_with_onnx, cv2.INTER_LINEAR),
    }


def make_densenet_overlay(label_count: int, width: int) -> Callable[[Pixels], bytes]:
    """Build the published pipeline from a frame to an overlay JPEG: DenseNet-121 at 512 px with Grad-CAM.

    It is compiled into one graph. Its weights are random, which takes the same time as trained ones.
    """
    features = keras.applications.DenseNet121(include_top=False, weights=None, input_shape=(512, 512, 3))
    head = keras.Sequential([keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(label_count)])

    @tf.function(autograph=False)
    def grad_cam(image: tf.Tensor) -> tf.Tensor:
        maps = features(tf.cast(image, tf.float32) / 255, training=False)
        with tf.GradientTape() as tape:
            tape.watch(maps)
            score = tf.reduce_max(head(maps))
        heatmap = tf.nn.relu(tf.reduce_sum(maps * tf.reduce_mean(tape.gradient(score, maps), (1, 2)), -1))[0]
        return tf.cast(255 * heatmap / (tf.reduce_max(heatmap) + 1e-30), tf.uint8)

    def overlay(frame: Pixels) -> bytes:
        size = (width, width * frame.shape[0] // frame.shape[1])
        heatmap = cv2.resize(grad_cam(cv2.resize(frame, (512, 512))[None]).numpy(), size)
        photo = cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_RGB2BGR)
        blended = cv2.addWeighted(photo, 0.6, cv2.applyColorMap(heatmap, cv2.COLORMAP_JET), 0.4, 0)
        _, jpeg = cv2.imencode(".jpg", blended)
        return jpeg.tobytes()

    return overlay
