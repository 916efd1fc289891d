"""The replaceable process that samples, assesses and reports."""
