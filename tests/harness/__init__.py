"""What the integration tests and the benchmark stand on: the lab, the controllers and a built collection."""
