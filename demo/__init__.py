"""A small character and a walk for the demo, the tests and the pictures."""
