"""Algebraic rewriting: a claim about words as a polynomial, rewritten back through the gates until it is 0."""
