"""The training loop, with its losses, optimizer, checkpoints and distribution."""
