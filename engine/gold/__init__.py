"""A labelled sample: drawing it, reading it back, and where its labels enter a run."""
