"""Setting a board up: its configs, services, broker, Wi-Fi and keys."""
