"""SAT on the miter. All but `prover` runs in the solver's process, which imports no numpy."""
