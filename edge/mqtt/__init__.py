"""The protocol between a device and its readers: topics, messages, clients and Home Assistant discovery."""
