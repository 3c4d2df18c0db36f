"""Tables on disk: opening, recognising, reading and writing them."""
