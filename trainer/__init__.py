"""The workstation's tools: data sets, networks, training, evaluation and explanations."""
