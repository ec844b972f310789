"""Deciding whether a network meets its claims."""
