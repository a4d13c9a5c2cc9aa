"""The link between a device and its readers."""
