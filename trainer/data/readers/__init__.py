"""Readers for data sets as people keep them: class folders and CSV tables."""
