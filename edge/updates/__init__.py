"""Signed updates of the model, settings and advice: sending them over MQTT, and installing them on a device."""
