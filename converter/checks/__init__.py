"""Fitting what a model needs in the field: out-of-distribution, quality and scan limits, and heat maps."""
