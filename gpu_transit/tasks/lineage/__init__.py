"""What `ancestors` and `descendants` share: they are one search, run up or down."""
