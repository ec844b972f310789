"""Checking many files, holding them to a reference, and the report formats."""
