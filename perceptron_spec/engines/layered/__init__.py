"""The layered evaluator: exact matrix products, level by level."""
