"""TensorFlow and Keras, imported without their start-up chatter. Everything else takes them from here."""

import os

from edge.system.stderr import muted_stderr

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

with muted_stderr():
    import keras
    import tensorflow as tf

    tf.config.list_physical_devices()  # Looking for GPUs prints too.

tf.get_logger().setLevel("ERROR")

__all__ = ["keras", "tf"]
