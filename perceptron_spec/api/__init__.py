"""The objects that users hold. Nothing below this package imports it."""
