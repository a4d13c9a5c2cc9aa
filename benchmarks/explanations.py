"""The four image methods of `leafedge explain`, by whether their peak lands on a lesion."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.lesions import NEAR, masked_photos
from benchmarks.measuring import print_table
from edge.vision.diagnosis import WHOLE_PHOTO
from edge.vision.heatmap import find_peak
from edge.vision.photo import Pixels
from edge.vision.verdict import judge
from trainer.evaluation.metrics import Count
from trainer.explain.gradcam import signed_cam
from trainer.explain.integrated_gradients import integrated_gradients
from trainer.explain.lime import lime_regions
from trainer.explain.network import ExplainedNetwork
from trainer.explain.shap import Shap

Point = tuple[float, float]


def peak_finders(network: ExplainedNetwork) -> dict[str, Callable[[Pixels, int], Point | None]]:
    """Each gives the peak for an image and a label, or None if the method has no map on this network."""
    shap = Shap(network)

    def shap_peak(image: Pixels, label: int) -> Point | None:
        heat = shap.shares(image, [label])[0].heat
        return None if heat is None else find_peak(heat, WHOLE_PHOTO)

    return {
        "Grad-CAM": lambda image, label: find_peak(signed_cam(network.model, image[None], [label])[0], WHOLE_PHOTO),
        "Integrated Gradients": lambda image, label: find_peak(
            integrated_gradients(network, image, label).heat, WHOLE_PHOTO
        ),
        "LIME": lambda image, label: lime_regions(network, image, [label])[0].peak,
        "SHAP": shap_peak,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("lesions", type=Path, help="a folder of NAME.jpg and NAME_mask.png")
    parser.add_argument("--photos", type=int, metavar="N", help="only so many, spread over the half")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1, help="0 to choose settings, 1 to report")
    arguments = parser.parse_args()
    masked = masked_photos(arguments.lesions, half=arguments.half)
    if not masked:
        parser.error(f"{arguments.lesions}: no photos with lesions")
    if count := min(arguments.photos or 0, len(masked)):
        masked = [masked[at * len(masked) // count] for at in range(count)]

    network = ExplainedNetwork.of_run(arguments.run)
    images = [network.read(one.photo) for one in masked]
    # The likeliest disease, found or not, as for a diagnosis's hotspot.
    labels = [judge(network.logits(image[None])[0], network.task).suspect for image in images]
    rows: list[tuple[str, object, str]] = []
    for name, peak in peak_finders(network).items():
        if peak(images[0], labels[0]) is None:  # Also keeps tracing and compiling out of the timing.
            rows.append((name, "no map on this network", ""))
            continue
        started = time.perf_counter()
        hits = [one.hit(peak(image, label)) for one, image, label in zip(masked, images, labels, strict=True)]
        rows.append((name, Count(sum(hits), len(hits)), f"{(time.perf_counter() - started) / len(hits):.2f}"))
    rows.append(("The photo's middle", Count(sum(one.hit((0.5, 0.5)) for one in masked), len(masked)), ""))
    print_table(("Method", f"Peak within {NEAR} px of a lesion (95% interval)", "Seconds a photo"), rows)


if __name__ == "__main__":
    main()
