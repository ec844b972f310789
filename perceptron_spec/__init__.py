"""Write a perceptron network in YAML, and prove that it does what it claims."""
