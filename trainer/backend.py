"""Imports TensorFlow and Keras without their start-up messages. All other modules import them from here."""

import os

from edge.system.stderr import mute_stderr

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

with mute_stderr():
    import keras
    import tensorflow as tf

    tf.config.list_physical_devices()  # The search for GPUs prints messages too.

tf.get_logger().setLevel("ERROR")

__all__ = ["keras", "tf"]
