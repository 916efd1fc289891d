"""Runs as people and other programs see them."""
