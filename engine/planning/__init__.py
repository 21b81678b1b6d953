"""From a pipeline file to typed steps, each wired to its inputs and its labels."""
