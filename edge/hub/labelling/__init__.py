"""Labelling pictures for training: fetching them, guessing at them, ordering them, and saving the answers."""
