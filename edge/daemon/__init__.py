"""The service on a field device: the capture loop, the alert rules, commands and health."""
