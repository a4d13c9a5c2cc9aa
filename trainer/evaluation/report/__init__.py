"""Reports: one self-contained HTML page, with the same figures beside it as JSON."""
