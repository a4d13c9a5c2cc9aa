"""From photos to sheets: a row of methods for each label, and one for the methods that know no label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from edge.config.loader import suggest
from edge.errors import ConfigError, PhotoError
from edge.vision.photo import Pixels, read_photo
from edge.vision.resize import resize, shrink
from edge.vision.verdict import judge
from trainer.data.dataset import label_key
from trainer.data.preprocess import Preprocess
from trainer.explain import figure
from trainer.explain.activations import activation_maps, filters
from trainer.explain.destinations import destinations
from trainer.explain.figure import Panel, Sheet
from trainer.explain.gradcam import signed_cam
from trainer.explain.integrated_gradients import integrated_gradients
from trainer.explain.lime import lime_regions
from trainer.explain.methods import LAYERED, Inapplicable
from trainer.explain.network import ExplainedNetwork
from trainer.explain.shap import Shap
from trainer.networks.hooks import find_layer, mapped_layers, named_layers

_PHOTO_SIDE = 640
_Placed = Iterator[tuple[int | None, Panel]]
"""Panels, each with its label if it has one."""


@dataclass(frozen=True)
class Written:
    path: Path
    title: str
    omissions: tuple[str, ...]


def explain_photos(
    run: Path,
    photos: Sequence[Path],
    methods: Sequence[str],
    *,
    labels: Sequence[str] = (),
    layer: str | None = None,
    out: Path | None = None,
    seed: int = 0,
) -> Iterator[Written | PhotoError]:
    """Write a sheet for each photo. An unreadable photo gives its error, and the rest go on."""
    paths = destinations(photos, methods, out)
    explainer = Explainer(ExplainedNetwork.of_run(run), methods, labels=labels, layer=layer, seed=seed)
    for photo, path in zip(photos, paths, strict=True):
        try:
            sheet = explainer.sheet(photo)
        except PhotoError as error:
            yield error
        else:
            sheet.write(path)
            yield Written(path, sheet.title, sheet.omissions)


@dataclass(frozen=True, eq=False)
class _Subject:
    photo: Pixels
    """In its own shape."""
    image: Pixels
    """As the network sees it."""
    labels: Sequence[int]

    @property
    def aspect(self) -> float:
        return self.photo.shape[1] / self.photo.shape[0]


class Explainer:
    def __init__(
        self,
        network: ExplainedNetwork,
        methods: Sequence[str],
        *,
        labels: Sequence[str] = (),
        layer: str | None = None,
        seed: int = 0,
    ) -> None:
        """Without `labels`, each photo is explained for the diseases found, or else for the likeliest."""
        self._network, self._methods, self._layer, self._seed = network, methods, layer, seed
        self._labels = list(dict.fromkeys(_label_index(name, network.task.labels) for name in labels))
        if layer:
            _check_layer(network, layer, methods)

    def sheet(self, path: Path) -> Sheet:
        task, image = self._network.task, self._network.read(path)
        verdict = judge(self._network.logits(image[None])[0], task)
        labels = self._labels or [task.labels.index(name) for name in verdict.labels] or [verdict.suspect]
        subject = _Subject(shrink(read_photo(path, at_least=_PHOTO_SIDE), _PHOTO_SIDE), image, labels)
        rows: dict[int | None, list[Panel]] = {label: [] for label in (*labels, None)}
        omissions = []
        for method in self._methods:
            try:
                for label, panel in self._PANELS[method](self, subject):
                    rows[label].append(panel)
            except Inapplicable as reason:
                omissions.append(str(reason))
        if not any(rows.values()):
            raise Inapplicable(omissions[0])

        plain = partial(figure.draw_photo, photo=subject.photo)
        for label in labels:
            if rows[label]:
                name = task.labels[label]
                rows[label].insert(0, Panel(name, f"score {verdict.scores[name]:.2f}", plain))
        if rows[None]:
            rows[None].insert(0, self._input_panel(subject))
        title = f"{path.name}: {', '.join(verdict.labels) or verdict.status} ({verdict.confidence:.0%})"
        return Sheet(title, [row for row in rows.values() if row], subject.aspect, tuple(omissions))

    def _input_panel(self, subject: _Subject) -> Panel:
        prepared = ", after the recipe's filters" if self._network.prepare != Preprocess() else ""
        height, width = subject.image.shape[:2]
        shown = resize(subject.image, (subject.photo.shape[1], subject.photo.shape[0]))
        return Panel("Input", f"{width}x{height}{prepared}", partial(figure.draw_photo, photo=shown))

    def _grad_cam(self, subject: _Subject) -> _Placed:
        images = np.stack([subject.image] * len(subject.labels))
        grids = signed_cam(self._network.model, images, subject.labels, self._layer)
        for label, grid in zip(subject.labels, grids, strict=True):
            if grid.size == 1:
                raise Inapplicable("Grad-CAM has only one cell at this input size; give an earlier --layer")
            note = f"{grid.shape[1]}x{grid.shape[0]} cells of {self._layer or 'the last map'}"
            yield label, Panel("Grad-CAM", note, partial(figure.draw_heat, photo=subject.photo, grid=grid))

    def _integrated_gradients(self, subject: _Subject) -> _Placed:
        for label in subject.labels:
            shares = integrated_gradients(self._network, subject.image, label)
            note = f"sum {shares.values.sum():+.2f}, change {shares.change:+.2f}, {shares.steps} steps"
            draw = partial(figure.draw_heat, photo=subject.photo, grid=shares.heat)
            yield label, Panel("Integrated Gradients", note, draw)

    def _lime(self, subject: _Subject) -> _Placed:
        fitted = lime_regions(self._network, subject.image, subject.labels, seed=self._seed)
        for label, regions in zip(subject.labels, fitted, strict=True):
            draw = partial(figure.draw_regions, photo=subject.photo, regions=regions)
            yield label, Panel("LIME", f"the strongest of {len(regions.weights)} regions", draw)

    def _shap(self, subject: _Subject) -> _Placed:
        found = self._shap_with_background.shares(subject.image, subject.labels)
        for label, shares in zip(subject.labels, found, strict=True):
            if shares.heat is not None:
                draw = partial(figure.draw_heat, photo=subject.photo, grid=shares.heat)
                yield label, Panel("SHAP", "placed by the feature maps", draw)
            note = f"logit {shares.expected:+.2f} to {shares.expected + shares.values.sum():+.2f}"
            yield label, Panel("SHAP by feature", note, partial(figure.draw_shares, shares=shares))
        if found[0].heat is None:
            raise Inapplicable("SHAP has no place on the photo, since this network's head reads no map")

    def _activations(self, subject: _Subject) -> _Placed:
        maps = activation_maps(self._network.model, subject.image, self._layer)
        draw = partial(figure.draw_channels, channels=maps, aspect=subject.aspect, signed=False)
        yield None, Panel("Activations", f"{len(maps.pictures)} of {maps.total} in {maps.layer}", draw)

    def _filters(self, _subject: _Subject) -> _Placed:
        kernels = filters(self._network.model, self._layer)
        draw = partial(figure.draw_channels, channels=kernels, aspect=1, signed=True)
        yield None, Panel("Filters", f"{len(kernels.pictures)} of {kernels.total} in {kernels.layer}", draw)

    _PANELS = {  # noqa: RUF012
        "gradcam": _grad_cam,
        "ig": _integrated_gradients,
        "lime": _lime,
        "shap": _shap,
        "activations": _activations,
        "filters": _filters,
    }

    @cached_property
    def _shap_with_background(self) -> Shap:
        return Shap(self._network, seed=self._seed)


def _label_index(name: str, labels: Sequence[str]) -> int:
    keys = [label_key(label) for label in labels]
    if label_key(name) not in keys:
        raise ConfigError(f"this run has no label {name!r}; {suggest(name, labels)}")
    return keys.index(label_key(name))


def _check_layer(network: ExplainedNetwork, name: str, methods: Sequence[str]) -> None:
    if not set(methods) & set(LAYERED):
        raise ConfigError(f"--layer is only for {', '.join(LAYERED)}; leave it out")
    layer, layers = find_layer(network.model, name), named_layers(network.model)
    if not any(layers[path] is layer for path in mapped_layers(network.model)):
        raise Inapplicable(f"the output of {name} has no places in it; --list-layers shows those that do")
