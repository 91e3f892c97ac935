"""The parts of `scripts/bench`. A group of cases is a module with a function from a `Track` to its figures."""
