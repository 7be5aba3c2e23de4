"""Training and grading the networks."""
