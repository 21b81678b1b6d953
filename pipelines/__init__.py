"""The shipped pipelines and their sample."""
