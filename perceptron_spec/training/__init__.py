"""Learning the weights that a spec leaves open."""
