"""Verifying files: against their own claims or a reference, one or many, and the reports."""
