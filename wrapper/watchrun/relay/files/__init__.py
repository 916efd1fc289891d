"""Following the regular files that the worker was given as its output."""
