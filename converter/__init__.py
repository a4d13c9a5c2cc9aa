"""From a trained network to a verified int8 model file, one module a stage."""
