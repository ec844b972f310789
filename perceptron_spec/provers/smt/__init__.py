"""A query in SMT-LIB, and Z3 to decide it in rationals."""
