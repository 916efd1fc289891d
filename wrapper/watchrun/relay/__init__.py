"""The process the user started: it copies bytes, logs them and tracks the transport."""
