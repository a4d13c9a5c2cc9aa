"""The hub: an MQTT subscriber that keeps the devices' history and serves the phone page.

`server.serving` starts it. Messages go from `subscriber` through `ingest` into `fleet`, which is in memory, and into
`storage`. `web` serves both to the page, whose own files are in `static`.
"""
