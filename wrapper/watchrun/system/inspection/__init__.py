"""Looking into a process tree from outside: through /proc on Linux, and psutil elsewhere."""
