import numpy as np

from edge.daemon.guesses import guess_labels
from edge.vision.diagnoser import Diagnoser
from edge.vision.photo import encode_jpeg, read_photo
from tests.device import leaf_jpeg


def test_declined_photo_still_has_its_likeliest_label_and_its_features():
    diagnoser = Diagnoser("simulated")
    rust = leaf_jpeg("bean_rust")
    answered, dark = guess_labels(diagnoser, [rust, encode_jpeg(read_photo(rust) // 30)]).guesses
    assert (answered.status, answered.likeliest, answered.labels) == ("diseased", "diseased", ("bean_rust",))
    assert dark.status == "poor_image" and dark.likeliest in ("healthy", "diseased")
    assert np.allclose(np.frombuffer(answered.features, "<f2"), diagnoser.infer(rust)["pooled"], rtol=1e-3)
    assert guess_labels(diagnoser, [rust, b"junk"]).photo == 2
