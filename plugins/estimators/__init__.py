"""What the classifiers over vectors share."""
