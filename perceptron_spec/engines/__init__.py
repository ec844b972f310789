"""The evaluators. They see a network and never its claims."""
