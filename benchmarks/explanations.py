"""Measure how often the peak of each image method of `leafedge explain` lands on a lesion, and time it."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.lesions import HIT_RADIUS_PIXELS, read_masked_photos
from benchmarks.measuring import print_table
from edge.vision.framing import Placement
from edge.vision.photo import Pixels
from edge.vision.verdict import judge
from trainer.evaluation.metrics import Proportion
from trainer.explain.gradcam import compute_signed_cam
from trainer.explain.integrated_gradients import compute_integrated_gradients
from trainer.explain.lime import compute_lime
from trainer.explain.network import ExplainedNetwork, PhotoGrid
from trainer.explain.shap import ShapExplainer

Point = tuple[float, float]


def build_peak_finders(network: ExplainedNetwork) -> dict[str, Callable[[Pixels, Placement, int], Point | None]]:
    """Return a function for each method that finds its peak on the upright photo, or None if it has no map."""
    shap_explainer = ShapExplainer(network)

    def find_grad_cam_peak(image: Pixels, placement: Placement, label: int) -> Point:
        (grid,) = compute_signed_cam(network.model, image[None], [label])
        return PhotoGrid.from_input(grid, placement).peak

    def find_integrated_gradients_peak(image: Pixels, placement: Placement, label: int) -> Point:
        return PhotoGrid.from_input(compute_integrated_gradients(network, image, label).heatmap, placement).peak

    def find_lime_peak(image: Pixels, placement: Placement, label: int) -> Point:
        (regions,) = compute_lime(network, image, placement, [label])
        return regions.peak

    def find_shap_peak(image: Pixels, placement: Placement, label: int) -> Point | None:
        (attributions,) = shap_explainer.explain(image, [label])
        return None if attributions.heatmap is None else PhotoGrid.from_input(attributions.heatmap, placement).peak

    return {
        "Grad-CAM": find_grad_cam_peak,
        "Integrated Gradients": find_integrated_gradients_peak,
        "LIME": find_lime_peak,
        "SHAP": find_shap_peak,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("lesions", type=Path, help="a folder of NAME.jpg and NAME_mask.png")
    parser.add_argument("--photos", type=int, metavar="N", help="use only N photos, evenly spaced")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1, help="0 for choosing settings, 1 for reporting")
    arguments = parser.parse_args()
    cases = read_masked_photos(arguments.lesions, half=arguments.half)
    if not cases:
        parser.error(f"{arguments.lesions}: no photos with lesions")
    if arguments.photos:
        count = min(arguments.photos, len(cases))
        cases = [cases[index * len(cases) // count] for index in range(count)]

    network = ExplainedNetwork.load(arguments.run)
    inputs = [network.read_placed_input(case.photo) for case in cases]
    # Explain the likeliest disease whether it was found or not, as a diagnosis's hotspot does.
    labels = [judge(network.compute_logits(image[None])[0], network.task).suspect for image, _ in inputs]
    rows: list[tuple[str, object, str]] = []
    for name, locate_peak in build_peak_finders(network).items():
        if locate_peak(*inputs[0], labels[0]) is None:  # This call also keeps tracing and compiling out of the timing.
            rows.append((name, "no map on this network", ""))
            continue
        started = time.perf_counter()
        hits = [
            case.hit(locate_peak(*placed, label)) for case, placed, label in zip(cases, inputs, labels, strict=True)
        ]
        rows.append((name, Proportion(sum(hits), len(hits)), f"{(time.perf_counter() - started) / len(hits):.2f}"))
    centre_hits = sum(case.hit((0.5, 0.5)) for case in cases)
    rows.append(("The photo's middle", Proportion(centre_hits, len(cases)), ""))
    print_table(("Method", f"Peak within {HIT_RADIUS_PIXELS} px of a lesion (95% interval)", "Seconds a photo"), rows)


if __name__ == "__main__":
    main()
