"""The code of a camera's own process. To keep that small, nothing here imports Pillow, LiteRT or the config."""
