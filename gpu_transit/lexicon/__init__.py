"""What is known about words: WordNet's nouns, normalisation and stop concepts."""
