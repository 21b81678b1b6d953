"""Applying a model to any number of posts: here, on all cores, or on Ray."""
