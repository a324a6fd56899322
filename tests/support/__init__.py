"""What the tests and the benchmarks share: inputs, oracles, simulations and processes."""
