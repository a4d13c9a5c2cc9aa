"""Where on the photo a heat map's cells lie.

Padding and strides say where each cell's window is centred, but a trained network looks off centre, by as much
as half a cell. So it is measured: turning a photo half round must turn its map half round about the photo's
middle, and any shift between the two maps is twice the grid's offset.
"""

import numpy as np
from scipy.signal import fftconvolve

from converter.execute import collect
from converter.graph import Floats, Graph
from edge.vision.diagnosis import WHOLE_PHOTO, Extent
from edge.vision.heatmap import find_peak
from edge.vision.photo import Pixels
from edge.vision.runtime import HEATMAPS, INPUT

_PHOTOS = 96


def heatmap_extent(graph: Graph, images: Pixels, output: str = HEATMAPS) -> Extent:
    if output not in graph.nodes:
        return WHOLE_PHOTO
    cell, grid = np.divide(graph.stride(output), graph[INPUT].shape[:2]), np.array(graph[output].shape[:2])
    upright, turned = (collect(graph, batch, output) for batch in (images[:_PHOTOS], images[:_PHOTOS, ::-1, ::-1]))
    middle = 0.5 - _offset(_centred(upright), _centred(turned)) * cell
    (top, left), (bottom, right) = np.round([middle - grid * cell / 2, middle + grid * cell / 2], 4).tolist()
    return left, top, right, bottom


def _centred(maps: Floats) -> Floats:
    maps -= maps.mean(axis=0)  # What all photos share comes from the borders, and does not turn with the photo.
    return np.asarray(maps - maps.mean(axis=(1, 2), keepdims=True))


def _offset(upright: Floats, turned: Floats) -> Floats:
    """How many cells past its middle the grid shows the photo's middle, down and across."""
    match = fftconvolve(upright, turned, axes=(1, 2)).sum(axis=(0, 3))
    if min(upright.shape[1:3]) < 3 or match.max() <= 0:
        return np.zeros(2)
    cells = np.ones(upright.shape[1:3])
    x, y = find_peak(match / np.sqrt(fftconvolve(cells, cells)), WHOLE_PHOTO)
    return np.asarray((np.array([y, x]) - 0.5) * match.shape / 2)
