"""Measuring the product: metrics, experiments and their reports."""
