"""The diagnoses that are not stored: a frame for aiming the camera, and a plant from photos of a few of its leaves."""

from collections import Counter
from collections.abc import Sequence

from edge.errors import PhotoError
from edge.mqtt.commands import AimReply, DiagnoseReply, ErrorReply, LeafVerdict
from edge.vision.diagnoser import Diagnoser
from edge.vision.diagnosis import Diagnosis
from edge.vision.leaf_size import estimate_leaf_size
from edge.vision.overlay import draw_overlay
from edge.vision.photo import Pixels, encode_jpeg, read_photo
from edge.vision.scan import Scan

MAX_UPLOAD_PIXELS = 16 * 10**6
"""A photo that arrives over MQTT may be tiny as a file, and yet fill a small board's memory."""
MIN_PREVIEW_SIDE = 480
MAX_PREVIEW_SIDE = 640
PREVIEW_QUALITY = 70


def check_aim(diagnoser: Diagnoser, pixels: Pixels, scan: Scan | None) -> AimReply:
    """Diagnose a frame, and measure its sharpness and the size of its leaves for whoever is aiming the camera."""
    diagnosis = diagnoser.diagnose(pixels, scan=scan)
    whole = diagnoser.model.infer(pixels)
    leaf_size = None
    if diagnosis.tiles:
        leaf_size = diagnosis.tiles.leaf_size
    elif diagnosis.status != "poor_image":
        leaf_size = round(estimate_leaf_size(diagnoser.model, pixels, whole), 3)
    sharpness = None
    if min_sharpness := diagnoser.card.checks.min_sharpness:
        sharpness = round(whole.quality.sharpness / min_sharpness, 2)
    verdict = _make_preview(diagnosis, pixels)
    return AimReply(ok=True, verdict=verdict, sharpness=sharpness, leaf_size=leaf_size, closer=diagnosis.closer)


def diagnose_plant(diagnoser: Diagnoser, photos: Sequence[bytes]) -> DiagnoseReply | ErrorReply:
    """Diagnose each photo as one leaf, and the plant from them all. It fails if any photo cannot be read."""
    leaves = []
    for number, photo in enumerate(photos, 1):
        try:
            pixels = read_photo(photo, at_least=MIN_PREVIEW_SIDE, max_pixels=MAX_UPLOAD_PIXELS)
        except PhotoError as error:
            text = str(error).replace("the photo", f"photo {number}", 1)
            return ErrorReply(ok=False, error=text, code="bad_photo", photo=number)
        leaves.append(_make_preview(diagnoser.diagnose(photo), pixels))
    return DiagnoseReply(ok=True, verdict=combine_leaves(leaves), leaves=tuple(leaves))


def combine_leaves(leaves: Sequence[LeafVerdict]) -> LeafVerdict:
    """Give one verdict for a plant.

    It is diseased if any leaf is. It is healthy if at least half its leaves are and none is unsure. An unfamiliar leaf
    counts as unsure, since it may be unfamiliar because it is badly diseased. Otherwise the plant is unsure if any leaf
    is, or else takes the commonest status of its declined leaves. Its reason is the commonest for that status.
    """
    diseased = sorted((leaf for leaf in leaves if leaf.labels), key=lambda leaf: -leaf.confidence)
    if diseased:
        counts = Counter(label for leaf in diseased for label in leaf.labels)
        labels = tuple(label for label, _ in counts.most_common())
        return LeafVerdict(status="diseased", labels=labels, confidence=diseased[0].confidence)
    healthy = [leaf for leaf in leaves if leaf.status == "healthy"]
    declined = Counter(leaf.status for leaf in leaves if leaf.status != "healthy")
    if "unsure" not in declined and 2 * len(healthy) >= len(leaves):
        return LeafVerdict(status="healthy", confidence=min(leaf.confidence for leaf in healthy))
    status = "unsure" if "unsure" in declined else declined.most_common(1)[0][0]
    reason = Counter(leaf.reason for leaf in leaves if leaf.status == status).most_common(1)[0][0]
    first = next(leaf for leaf in leaves if (leaf.status, leaf.reason) == (status, reason))
    return LeafVerdict(status=status, confidence=first.confidence, reason=reason)


def _make_preview(diagnosis: Diagnosis, pixels: Pixels) -> LeafVerdict:
    return LeafVerdict(
        status=diagnosis.status,
        labels=tuple(diagnosis.labels),
        confidence=round(diagnosis.confidence, 4),
        reason=diagnosis.reason,
        image=encode_jpeg(draw_overlay(pixels, diagnosis, longest=MAX_PREVIEW_SIDE), quality=PREVIEW_QUALITY),
    )
