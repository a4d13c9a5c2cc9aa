"""Speed and accuracy targets. Run a module from the checkout, as in `python -m benchmarks.conversion --help`."""
