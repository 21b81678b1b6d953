"""What is written to disk: a run's folder, its model, exported answers and the cache."""
