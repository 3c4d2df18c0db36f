"""What is X? Ritter et al.'s three hypernym finders, and the default that combines them with completion."""
