from functools import cache
from typing import NamedTuple

import pytest

from converter.graph.ir import Graph
from converter.quantization.calibrate import Statistics, calibrate
from tests.converter.networks import BLOCKS, IMAGES, build_model, import_graph
from trainer.backend import keras


class SmallNetwork(NamedTuple):
    model: keras.Model
    graph: Graph
    statistics: Statistics


@cache
def build_small_network(block):
    model = build_model(BLOCKS[block])
    graph = import_graph(model)
    return SmallNetwork(model, graph, calibrate(graph, IMAGES))


@pytest.fixture(params=BLOCKS)
def small_network(request):
    """A network around each kind of block in turn, built once for the whole test run."""
    return build_small_network(request.param)
