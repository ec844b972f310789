"""The layered evaluator: one matrix product for each level of units. Start at `evaluator.py`."""
