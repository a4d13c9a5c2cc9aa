"""The workstation's side: data sets, networks and the training loop."""
