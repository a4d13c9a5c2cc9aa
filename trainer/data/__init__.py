"""Labelled photos. Reading a set needs no TensorFlow."""
