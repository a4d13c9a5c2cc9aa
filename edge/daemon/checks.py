"""One verdict for a plant, from photos of a few of its leaves."""

from collections import Counter
from collections.abc import Sequence

from edge.errors import PhotoError
from edge.mqtt.messages import Leaf, Reply
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.overlay import draw_overlay
from edge.vision.photo import Pixels, encode_jpeg, read_photo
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


MOST_PIXELS = 16 * 10**6
"""A photo that arrives over MQTT may be tiny as a file, and yet fill a small board's memory."""


def diagnose_plant(diagnoser: Diagnoser, photos: Sequence[bytes]) -> Reply:
    leaves = []
    for number, photo in enumerate(photos, 1):
        try:
            pixels = read_photo(photo, at_least=480, most_pixels=MOST_PIXELS)
        except PhotoError as error:
            return Reply(ok=False, error=str(error).replace("the photo", f"photo {number}", 1))
        leaves.append(preview(diagnoser.diagnose(photo), pixels))
    return Reply(ok=True, verdict=combined(leaves), leaves=tuple(leaves))


def combined(leaves: Sequence[Leaf]) -> Leaf:
    """One diseased leaf makes a diseased plant. A healthy one needs half its leaves healthy, and none in doubt."""
    statuses = Counter(leaf.status for leaf in leaves)
    if sick := sorted((leaf for leaf in leaves if leaf.labels), key=lambda leaf: -leaf.confidence):
        labels = Counter(label for leaf in sick for label in leaf.labels)
        return Leaf(status="diseased", labels=tuple(dict(labels.most_common())), confidence=sick[0].confidence)
    if not statuses["unsure"] and 2 * statuses["healthy"] >= len(leaves):
        return Leaf(status="healthy", confidence=min(leaf.confidence for leaf in leaves if leaf.status == "healthy"))
    del statuses["healthy"]
    status = "unsure" if statuses["unsure"] else statuses.most_common(1)[0][0]
    typical = next(leaf for leaf in leaves if leaf.status == status)
    return Leaf(status=status, confidence=typical.confidence, reason=typical.reason)
