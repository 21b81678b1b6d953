"""Steps that label posts without learning from labels."""
