"""Where a term belongs in a taxonomy, learned from that taxonomy's own edges."""
