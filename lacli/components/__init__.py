"""What schemes, environments, measures and stopping rules share: parameters and registration."""
