"""The data that every stage shares: networks, tables, claims and results."""
