"""What the lexicon labelers share."""
