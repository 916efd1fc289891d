"""Recordings as files: asciicast, and the samples of other recorders."""
