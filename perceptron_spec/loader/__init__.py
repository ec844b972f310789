"""From YAML to a network and its claims."""
