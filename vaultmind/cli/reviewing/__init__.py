"""The dialogue of `git vault review`."""
