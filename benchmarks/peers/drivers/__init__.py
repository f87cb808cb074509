"""A module for each library, with a `train(entry, seed, referee)` that goes on until it is stopped."""
