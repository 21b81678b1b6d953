"""From posts to fitted steps: copies, the split, lessons and folds."""
