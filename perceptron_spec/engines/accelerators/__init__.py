"""Quicker ways to run some networks. Each gives just what the layered evaluator does."""
