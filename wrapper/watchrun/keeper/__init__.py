"""The worker's parent: it runs the lifecycle and sends every signal."""
