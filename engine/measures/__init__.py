"""Scores, shares and their intervals. Plain numpy: nothing here reads or writes a file."""
