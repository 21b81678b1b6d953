"""Steps that turn posts into tokens, vectors, aspects, phrases and places."""
