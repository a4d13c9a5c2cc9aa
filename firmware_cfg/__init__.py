"""Provisioning a board, and checking a device for faults."""
