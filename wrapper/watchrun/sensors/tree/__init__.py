"""What the worker's processes do: CPU, GPU, sockets and files."""
