"""Coding agents, known by their descriptions. No module here names one: see shipped/."""
