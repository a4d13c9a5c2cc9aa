"""Setting a board up: its configs, services, broker, Wi-Fi and keys.

`actions` holds the entry points. The other modules add files to a `Plan` in memory, and `changes` then writes them.
"""
