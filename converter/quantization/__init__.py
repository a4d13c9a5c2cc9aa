"""From float to int8: calibration, cross-layer equalisation, rounding and quantization-aware training."""
