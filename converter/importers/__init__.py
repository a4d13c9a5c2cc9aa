"""Reading a training run, or another tool's model, as the source of a conversion."""
