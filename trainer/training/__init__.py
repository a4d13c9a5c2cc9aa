"""The stages of a training run, and the loop with its losses, optimizer, checkpoints and distribution."""
