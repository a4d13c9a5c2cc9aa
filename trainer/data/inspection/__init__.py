"""`leafedge inspect`: `findings` examines a set, `summary` words the result, and `report` draws it as a page."""

MIN_VAL_PHOTOS = 5
"""With fewer validation photos, one mistake moves a label's recall by more than 20 points."""
NO_LABEL = "(no label)"
"""The name under which photos without any label are counted."""
