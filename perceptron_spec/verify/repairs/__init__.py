"""Small changes that might mend a refuted spec. These modules only propose; `verify.hints` tries each one."""
