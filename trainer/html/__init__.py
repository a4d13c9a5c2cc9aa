"""The self-contained HTML pages of `inspect`, `train` and `evaluate`."""
