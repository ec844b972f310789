"""Provers that try every input."""
