"""One AND/XOR graph to which networks and claims are both lowered."""
