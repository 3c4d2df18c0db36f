"""The device, its memory budget, and the few sparse primitives."""
