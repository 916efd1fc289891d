"""`assess(observations, policy, now)`, which is pure. The rules are in rules.py."""
