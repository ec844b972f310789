"""Mapping a circuit onto few threshold gates, within limits on fan-in, weights and depth."""
