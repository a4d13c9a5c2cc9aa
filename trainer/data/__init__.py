"""Reading, checking, splitting and augmenting labelled photos. Nothing here needs TensorFlow."""
