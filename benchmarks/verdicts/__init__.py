"""Score watchrun's verdicts, and four simple rules, on workers whose truth is known."""
