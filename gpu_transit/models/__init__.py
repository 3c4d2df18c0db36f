"""Forests on either device, and the model file."""
