"""Turning a trained network into a verified int8 model file. Start at `convert.py`, which lists the stages."""
