"""Seeded faults against real runs, and the promises that must hold through them."""
