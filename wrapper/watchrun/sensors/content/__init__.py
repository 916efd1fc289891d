"""Telling new content from motion, a line at a time."""
