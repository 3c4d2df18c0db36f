"""Which chains a → b → c imply a → c: candidates, features, labels and scorers."""
