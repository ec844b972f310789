"""Finding weights: one unit or the proof that none will do, and small networks."""
