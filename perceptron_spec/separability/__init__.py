"""Whether one threshold unit can compute a function: its weights, or a certificate that there are none."""
