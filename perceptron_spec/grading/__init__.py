"""Marks for a class: a homework, its students, and credit for each output."""
