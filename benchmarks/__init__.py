"""Benchmarks of speed and accuracy. Run one from the checkout, as in `python -m benchmarks.conversion --help`."""
