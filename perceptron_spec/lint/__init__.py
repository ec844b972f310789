"""Findings about valid specs. `linter.lint` is the way in."""
