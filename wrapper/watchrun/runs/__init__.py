"""The run directory: its state, events, logs and control socket."""
