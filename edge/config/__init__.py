"""The YAML loader, secrets and the schema of every config. Nothing here loads OpenCV or LiteRT."""
