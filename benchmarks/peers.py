"""The other ways to get from a leaf photo to an answer, each on one thread and set up as its users would."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from PIL import Image

from benchmarks.onnx_peer import onnx_session, planes
from benchmarks.stock import classifier, loaded
from converter.graph.ir import Graph
from edge.system.stderr import muted_stderr
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT
from trainer.backend import keras, tf

Source = Pixels | Path
Peer = Callable[[Source], object]
SIZE = (224, 224)


def opencv(classify: Callable[[Pixels], int], interpolation: int, *, reduced: bool = False) -> Peer:
    """With `reduced`, its author knows each file's size, and has libjpeg decode no more than is needed."""
    flags: dict[Path, int] = {}

    def flag(path: Path) -> int:
        with Image.open(path) as header:
            fits = [scale for scale in (8, 4, 2) if reduced and min(header.size) >= scale * SIZE[0]]
        return getattr(cv2, f"IMREAD_REDUCED_COLOR_{fits[0]}") if fits else cv2.IMREAD_COLOR

    def answer(source: Source) -> int:
        if not isinstance(source, Path):
            return classify(cv2.resize(source, SIZE, interpolation=interpolation))
        if source not in flags:
            flags[source] = flag(source)
        small = cv2.resize(cv2.imread(str(source), flags[source]), SIZE, interpolation=interpolation)
        return classify(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))

    return answer


def pillow(classify: Callable[[Pixels], int]) -> Peer:
    def answer(source: Source) -> int:
        image = Image.open(source) if isinstance(source, Path) else Image.fromarray(source)
        return classify(np.asarray(image.resize(SIZE, Image.Resampling.BILINEAR)))

    return answer


def image_classifier(network: bytes) -> Peer:
    with muted_stderr():
        options = vision.ImageClassifierOptions(BaseOptions(model_asset_buffer=network), max_results=1)
        task = vision.ImageClassifier.create_from_options(options)

    def answer(source: Source) -> int:
        if isinstance(source, Path):
            image = mediapipe.Image.create_from_file(str(source))
        else:
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, source)
        return int(task.classify(image).classifications[0].categories[0].index)

    return answer


def mobilenet_peers(network: bytes, graph: Graph, images: Sequence[Pixels], folder: Path) -> dict[str, Peer]:
    """`network` is the stock int8 file, `graph` its float form, and `images` calibrate that for ONNX Runtime."""
    litert, session = classifier(loaded(network)), onnx_session(graph, images, folder)
    return {
        "OpenCV + LiteRT, aliasing": opencv(litert, cv2.INTER_LINEAR),
        "OpenCV + LiteRT, area resize": opencv(litert, cv2.INTER_AREA),
        "Pillow + LiteRT": pillow(litert),
        "MediaPipe": image_classifier(network),
        "OpenCV + ONNX Runtime, aliasing": opencv(
            lambda image: int(session.run(None, {INPUT: planes(image)})[0].argmax()), cv2.INTER_LINEAR
        ),
    }


def paper_pipeline(labels: int, longest: int) -> Callable[[Pixels], bytes]:
    """DenseNet-121 at 512 px with Grad-CAM, compiled into one graph. Its random weights cost the same as trained."""
    features = keras.applications.DenseNet121(include_top=False, weights=None, input_shape=(512, 512, 3))
    head = keras.Sequential([keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(labels)])

    @tf.function(autograph=False)
    def grad_cam(image: tf.Tensor) -> tf.Tensor:
        maps = features(tf.cast(image, tf.float32) / 255, training=False)
        with tf.GradientTape() as tape:
            tape.watch(maps)
            score = tf.reduce_max(head(maps))
        heat = tf.nn.relu(tf.reduce_sum(maps * tf.reduce_mean(tape.gradient(score, maps), (1, 2)), -1))[0]
        return tf.cast(255 * heat / (tf.reduce_max(heat) + 1e-30), tf.uint8)

    def overlay(frame: Pixels) -> bytes:
        size = (longest, longest * frame.shape[0] // frame.shape[1])
        heat = cv2.resize(grad_cam(cv2.resize(frame, (512, 512))[None]).numpy(), size)
        photo = cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", cv2.addWeighted(photo, 0.6, cv2.applyColorMap(heat, cv2.COLORMAP_JET), 0.4, 0))[
            1
        ].tobytes()

    return overlay
