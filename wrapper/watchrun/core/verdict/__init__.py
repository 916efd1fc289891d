"""From facts to a verdict, with no I/O.

sensors --facts--> decide --decision--> action, confidence, explain
"""
