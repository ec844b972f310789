"""The graph of AND and XOR gates, and the lowering of networks and formulas to it."""
