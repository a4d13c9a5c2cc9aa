"""Running the chosen methods on photos, and writing a sheet for each photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from edge.config.loader import suggest
from edge.errors import ConfigError, PhotoError
from edge.vision.framing import Placement
from edge.vision.photo import SUFFIXES, Pixels, read_photo
from edge.vision.resize import shrink
from edge.vision.verdict import judge
from trainer.data.dataset import label_key
from trainer.explain import LAYER_METHODS, METHODS, NotApplicableError, figure
from trainer.explain.activations import compute_activation_maps, extract_filters
from trainer.explain.figure import ExplanationSheet, Panel
from trainer.explain.gradcam import compute_signed_cam
from trainer.explain.integrated_gradients import compute_integrated_gradients
from trainer.explain.lime import compute_lime
from trainer.explain.network import ExplainedNetwork, Floats, PhotoGrid
from trainer.explain.shap import ShapExplainer
from trainer.networks.hooks import find_layer, list_layers, list_spatial_layers
from trainer.recipes.preprocess import Preprocess

_DEFAULT_FOLDER = Path("explanations")
_SHEET_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_PHOTO_SIDE_PIXELS = 640

_LabelledPanels = Iterator[tuple[int | None, Panel]]
"""Panels, each with the label that it explains. Activations and filters belong to no label, and have None."""


@dataclass(frozen=True)
class SavedSheet:
    """Where a photo's sheet was written, its title, and the reasons for any panels that it lacks."""

    path: Path
    title: str
    omissions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _PhotoToExplain:
    photo: Pixels
    """The photo in its own shape, to draw on."""
    image: Pixels
    """The photo as the network sees it."""
    placement: Placement
    labels: Sequence[int]

    @property
    def aspect(self) -> float:
        return self.photo.shape[1] / self.photo.shape[0]

    def build_heatmap_panel(self, title: str, subtitle: str, grid: Floats) -> Panel:
        """Build a panel that shows a grid over the network's input on the upright photo."""
        on_photo = PhotoGrid.from_input(grid, self.placement)
        return Panel(title, subtitle, partial(figure.draw_heatmap, photo=self.photo, grid=on_photo))


def explain_photos(
    run: Path,
    photos: Sequence[Path],
    methods: Sequence[str],
    *,
    labels: Sequence[str] = (),
    layer: str | None = None,
    out: Path | None = None,
    seed: int = 0,
) -> Iterator[SavedSheet | PhotoError]:
    """Write a sheet for each photo. An unreadable photo yields its error, and the others go on."""
    paths = choose_sheet_paths(photos, methods, out)
    explainer = Explainer(ExplainedNetwork.load(run), methods, labels=labels, layer=layer, seed=seed)
    for photo, path in zip(photos, paths, strict=True):
        try:
            sheet = explainer.build_sheet(photo)
        except PhotoError as error:
            yield error
        else:
            sheet.write(path)
            yield SavedSheet(path, sheet.title, sheet.omissions)


def choose_sheet_paths(photos: Sequence[Path], methods: Sequence[str], out: Path | None = None) -> list[Path]:
    """Choose a file for each photo's sheet, so that none overwrites one of the photos or another of the sheets.

    `out` is a picture file or a folder.
    """
    taken = set(map(_path_key, photos))
    if out and _is_meant_as_file(out):
        if _path_key(out) in taken:
            raise ConfigError(f"{out}: is a photo to explain, and would be lost; choose another --out")
        if out.suffix.lower() not in _SHEET_SUFFIXES:
            raise ConfigError(f"{out}: give --out a folder, or a file ending in {', '.join(_SHEET_SUFFIXES)}")
        if len(photos) > 1:
            raise ConfigError(f"{out}: each photo gets a sheet of its own, so give --out a folder")
        return [out]

    folder = out or _DEFAULT_FOLDER
    method_names = "all" if len(methods) == len(METHODS) else "+".join(methods)
    paths = []
    for photo in photos:
        path = folder / f"{photo.stem}.{method_names}.png"
        number = 1
        while _path_key(path) in taken:
            number += 1
            path = folder / f"{photo.stem}.{number}.{method_names}.png"
        taken.add(_path_key(path))
        paths.append(path)
    return paths


class Explainer:
    """Builds sheets with a row of panels for each label, and one more row for activations and filters.

    Without `labels`, each photo is explained for the diseases that are found in it, or else for the likeliest one.
    """

    def __init__(
        self,
        network: ExplainedNetwork,
        methods: Sequence[str],
        *,
        labels: Sequence[str] = (),
        layer: str | None = None,
        seed: int = 0,
    ) -> None:
        self._network = network
        self._labels = list(dict.fromkeys(_find_label(name, network.task.labels) for name in labels))
        self._layer = layer
        self._seed = seed
        runners = {
            "gradcam": self._run_grad_cam,
            "ig": self._run_integrated_gradients,
            "lime": self._run_lime,
            "shap": self._run_shap,
            "activations": self._run_activations,
            "filters": self._run_filters,
        }
        self._runners = [runners[method] for method in methods]
        if layer:
            _check_layer(network, layer, methods)

    def build_sheet(self, path: Path) -> ExplanationSheet:
        """Run the methods on one photo. Raises `NotApplicableError` only if none of them has anything to show."""
        task = self._network.task
        image, placement = self._network.read_placed_input(path)
        verdict = judge(self._network.compute_logits(image[None])[0], task)
        labels = self._labels or [task.labels.index(name) for name in verdict.labels] or [verdict.suspect]
        photo = shrink(read_photo(path, at_least=_PHOTO_SIDE_PIXELS), _PHOTO_SIDE_PIXELS)
        subject = _PhotoToExplain(photo, image, placement, labels)

        panels: dict[int | None, list[Panel]] = {label: [] for label in (*labels, None)}
        omissions = []
        for run_method in self._runners:
            try:
                for label, panel in run_method(subject):
                    panels[label].append(panel)
            except NotApplicableError as error:
                omissions.append(str(error))

        rows = []
        for label in labels:
            if panels[label]:
                name = task.labels[label]
                photo_panel = Panel(name, f"score {verdict.scores[name]:.2f}", partial(figure.draw_photo, photo=photo))
                rows.append([photo_panel, *panels[label]])
        if panels[None]:
            rows.append([self._build_input_panel(subject), *panels[None]])
        if not rows:
            raise NotApplicableError(omissions[0])
        title = f"{path.name}: {', '.join(verdict.labels) or verdict.status} ({verdict.confidence:.0%})"
        return ExplanationSheet(title, rows, subject.aspect, tuple(omissions))

    def _build_input_panel(self, subject: _PhotoToExplain) -> Panel:
        height, width = subject.image.shape[:2]
        subtitle = f"{width}x{height}"
        if subject.placement.turns:
            subtitle += ", turned"
        if self._network.prepare != Preprocess():
            subtitle += ", after the recipe's filters"
        return Panel("Input", subtitle, partial(figure.draw_photo, photo=subject.image))

    def _run_grad_cam(self, subject: _PhotoToExplain) -> _LabelledPanels:
        images = np.stack([subject.image] * len(subject.labels))
        grids = compute_signed_cam(self._network.model, images, subject.labels, self._layer)
        for label, grid in zip(subject.labels, grids, strict=True):
            if grid.size == 1:
                raise NotApplicableError("Grad-CAM has only one cell at this input size; give an earlier --layer")
            subtitle = f"{grid.shape[1]}x{grid.shape[0]} cells of {self._layer or 'the last map'}"
            yield label, subject.build_heatmap_panel("Grad-CAM", subtitle, grid)

    def _run_integrated_gradients(self, subject: _PhotoToExplain) -> _LabelledPanels:
        for label in subject.labels:
            result = compute_integrated_gradients(self._network, subject.image, label)
            subtitle = f"sum {result.values.sum():+.2f}, change {result.logit_change:+.2f}, {result.steps} steps"
            yield label, subject.build_heatmap_panel("Integrated Gradients", subtitle, result.heatmap)

    def _run_lime(self, subject: _PhotoToExplain) -> _LabelledPanels:
        results = compute_lime(self._network, subject.image, subject.placement, subject.labels, seed=self._seed)
        for label, regions in zip(subject.labels, results, strict=True):
            draw = partial(figure.draw_regions, photo=subject.photo, regions=regions)
            yield label, Panel("LIME", f"the strongest of {len(regions.weights)} regions", draw)

    def _run_shap(self, subject: _PhotoToExplain) -> _LabelledPanels:
        results = self._shap_explainer.explain(subject.image, subject.labels)
        for label, result in zip(subject.labels, results, strict=True):
            if result.heatmap is not None:
                yield label, subject.build_heatmap_panel("SHAP", "placed by the feature maps", result.heatmap)
            subtitle = f"logit {result.base_value:+.2f} to {result.base_value + result.values.sum():+.2f}"
            yield label, Panel("SHAP by feature", subtitle, partial(figure.draw_feature_bars, attributions=result))
        if results[0].heatmap is None:  # Raised last, so that the bars stay on the sheet.
            raise NotApplicableError("SHAP has no place on the photo, since this network's head reads no map")

    def _run_activations(self, subject: _PhotoToExplain) -> _LabelledPanels:
        maps = compute_activation_maps(self._network.model, subject.image, subject.placement, self._layer)
        draw = partial(figure.draw_channels, channels=maps, aspect=subject.aspect, signed=False)
        yield None, Panel("Activations", f"{len(maps.pictures)} of {maps.channel_count} in {maps.layer}", draw)

    def _run_filters(self, subject: _PhotoToExplain) -> _LabelledPanels:
        filters = extract_filters(self._network.model, self._layer)
        draw = partial(figure.draw_channels, channels=filters, aspect=1, signed=True)
        yield None, Panel("Filters", f"{len(filters.pictures)} of {filters.channel_count} in {filters.layer}", draw)

    @cached_property
    def _shap_explainer(self) -> ShapExplainer:
        """Built on first use and then kept, because it runs the network on its background photos."""
        return ShapExplainer(self._network, seed=self._seed)


def _find_label(name: str, labels: Sequence[str]) -> int:
    keys = [label_key(label) for label in labels]
    if label_key(name) not in keys:
        raise ConfigError(f"this run has no label {name!r}; {suggest(name, labels)}")
    return keys.index(label_key(name))


def _check_layer(network: ExplainedNetwork, name: str, methods: Sequence[str]) -> None:
    if not set(methods) & set(LAYER_METHODS):
        raise ConfigError(f"--layer is only for {', '.join(LAYER_METHODS)}; leave it out")
    layer = find_layer(network.model, name)
    layers = list_layers(network.model)
    if not any(layers[path] is layer for path in list_spatial_layers(network.model)):
        raise NotApplicableError(f"the output of {name} has no places in it; --list-layers shows those that do")


def _is_meant_as_file(out: Path) -> bool:
    if out.is_dir():
        return False
    return out.is_file() or out.suffix.lower() in {*SUFFIXES, *_SHEET_SUFFIXES, ".html"}


def _path_key(path: Path) -> str:
    return str(path.resolve()).casefold()  # Many file systems ignore letter case.
