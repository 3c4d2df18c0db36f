"""What people ask of a graph: is it sound, why this edge, and what is this term."""
