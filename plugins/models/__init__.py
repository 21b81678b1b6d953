"""Steps that learn from labels."""
