"""Reports: one self-contained HTML page, with the same metrics beside it as JSON."""
