"""From a photo to a Diagnosis."""
