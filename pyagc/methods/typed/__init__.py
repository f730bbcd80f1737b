"""What lets every method cluster a typed graph: weights for its relations, and shared features."""
