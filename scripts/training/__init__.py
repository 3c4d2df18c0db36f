"""The steps that build the default scorer's weights. `scripts/build_scorer.py` runs them."""
