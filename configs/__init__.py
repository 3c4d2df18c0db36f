"""The configs that ship in the package, as `gpu_transit.configs`."""
