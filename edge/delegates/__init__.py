"""Chooses what runs a network: a Coral, XNNPACK or LiteRT's built-in kernels."""

from edge.delegates.engine import Engine, open_engine

__all__ = ["Engine", "open_engine"]
