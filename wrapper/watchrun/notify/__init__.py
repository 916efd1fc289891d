"""Notifications that leave the machine. Only the sender process loads a network library."""
