"""The output, as frames and lines, and what it amounts to."""
