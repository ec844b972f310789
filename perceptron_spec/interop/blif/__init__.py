"""BLIF, in and out."""
