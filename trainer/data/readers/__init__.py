"""Readers for class folders, tables and boxes. Only YOLO, COCO and VOC files need the [train] extra.

`layout` decides what a path holds. `class_folders` finds the folders that are labels, and `folders` reads them.
All else becomes rows first: `csv_file` parses a CSV, `json_table` a JSON export, and `box_files` the boxes that
`box_sets` finds. `photo_finder` finds each row's photo, `columns`, `cells` and `label_names` interpret the labels, and
`tables` builds the set.
"""
