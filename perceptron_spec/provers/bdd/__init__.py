"""Binary decision diagrams of the miter. `solve` runs in a process of its own, which imports no numpy."""
