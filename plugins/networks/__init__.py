"""What the classifiers that read a post word by word share."""
