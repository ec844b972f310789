"""The expression language: parse, bind to a dozen integer operations, evaluate."""
