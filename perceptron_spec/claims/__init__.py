"""Claims bound to a network: what must be shown, and what they require on a row."""
