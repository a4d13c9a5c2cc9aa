"""Making a network smaller: channel pruning and weight sparsity."""
