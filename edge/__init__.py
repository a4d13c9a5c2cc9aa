"""Everything that a field device runs. Never imports TensorFlow, `trainer` or `converter`."""

__version__ = "0.1.0"
