"""Asking an optimizer for candidates, and telling it their costs."""
