"""Loopback stand-ins for a model API, a file server, an npm registry and a git host."""
