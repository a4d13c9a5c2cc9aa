"""Readers for class folders and CSV files. They need nothing from the [train] extra.

`layout` decides what a path holds. `folders` reads class folders. For a CSV, `csv_file` parses the rows,
`photo_finder` finds their photos, `columns` and `cells` interpret the labels, and `tables` builds the set.
"""
