"""The HTTP routes of the phone page."""
