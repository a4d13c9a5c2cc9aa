"""Reading a training run or a Keras file as the source of a conversion."""
