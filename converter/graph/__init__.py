"""The converter's own representation of a network, and how it is rewritten, run and written as TFLite."""
