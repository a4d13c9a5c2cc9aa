"""An MQTT subscriber that serves the phone page."""
