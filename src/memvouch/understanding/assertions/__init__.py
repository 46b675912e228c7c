"""The built-in reader of assertions: a small trained network on top of the embedding model."""
