"""The code of a camera's own process. To keep that small, only `http` imports Pillow, and none LiteRT or the config."""
