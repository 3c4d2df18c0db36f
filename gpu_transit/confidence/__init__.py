"""The default method: the probability that an edge is true and informative, with or without labels."""
