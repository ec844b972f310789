"""Branch and bound on linear bounds, and the search for counterexamples that shares its view of a query."""
