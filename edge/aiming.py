"""What someone who points a camera needs to know of its frame."""

from edge.mqtt.messages import Leaf, Reply
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.overlay import draw_overlay
from edge.vision.photo import Pixels, encode_jpeg
from edge.vision.scan import Scan, estimate_leaf_size

_PREVIEW_SIDE = 640


def aim(diagnoser: Diagnoser, pixels: Pixels, scan: Scan | None) -> Reply:
    diagnosis, network = diagnoser.diagnose(pixels, scan=scan), diagnoser.network
    softest, leaf_size = diagnoser.card.checks.softest, None
    if diagnosis.tiles:
        leaf_size = diagnosis.tiles.leaf_size
    elif diagnosis.status != "poor_image":
        leaf_size = round(estimate_leaf_size(network, pixels), 3)
    sharpness = round(network.look(pixels).quality.sharpness / softest, 2) if softest else None
    return Reply(ok=True, verdict=preview(diagnosis, pixels), sharpness=sharpness, leaf_size=leaf_size)


def preview(diagnosis: Diagnosis, pixels: Pixels) -> Leaf:
    return Leaf(
        status=diagnosis.status,
        labels=tuple(diagnosis.labels),
        confidence=round(diagnosis.confidence, 4),
        reason=diagnosis.reason,
        image=encode_jpeg(draw_overlay(pixels, diagnosis, longest=_PREVIEW_SIDE), quality=70),
    )
