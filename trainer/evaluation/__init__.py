"""Measures a run or a model file on labelled photos."""
