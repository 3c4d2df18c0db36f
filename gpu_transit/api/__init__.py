"""The public functions behind the commands that take a taxonomy.

Each starts reading its taxonomy before it imports the modules that need torch, so that the two overlap.
"""
