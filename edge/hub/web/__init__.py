"""The web server behind the phone page: access control, routes, and the JSON that they return."""
