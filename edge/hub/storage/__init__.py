"""The hub's databases: history, labelled photos and their export."""
