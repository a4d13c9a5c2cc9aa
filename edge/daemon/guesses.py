"""What the model makes of pictures that are to be labelled, from which a hub chooses the most useful."""

from collections.abc import Sequence

from edge.daemon.previews import MAX_UPLOAD_PIXELS
from edge.errors import PhotoError
from edge.mqtt.commands import MAX_FEATURES, ErrorReply, GuessReply, PictureGuess
from edge.vision.diagnoser import Diagnoser
from edge.vision.photo import read_photo
from edge.vision.runtime import LOGITS
from edge.vision.selection import LabelCandidate
from edge.vision.verdict import judge


def guess_labels(diagnoser: Diagnoser, photos: Sequence[bytes]) -> GuessReply | ErrorReply:
    """Judge each photo whole, and give its likeliest label even if it is declined. It fails if any cannot be read."""
    card = diagnoser.card
    guesses = []
    for number, photo in enumerate(photos, 1):
        try:
            pixels = read_photo(photo, at_least=max(card.input_size), max_pixels=MAX_UPLOAD_PIXELS)
        except PhotoError as error:
            return ErrorReply(ok=False, error=str(error), code="bad_photo", photo=number)
        inference = diagnoser.model.infer(pixels)
        candidate = LabelCandidate.from_inference(diagnoser, inference)
        verdict = judge(inference.outputs[LOGITS], card.task)
        guesses.append(
            PictureGuess(
                status=candidate.status,
                likeliest=verdict.status,
                labels=tuple(verdict.labels),
                confidence=round(candidate.confidence, 4),
                features=candidate.features[:MAX_FEATURES].astype("<f2").tobytes(),
            )
        )
    return GuessReply(ok=True, model=card.name, guesses=tuple(guesses))
