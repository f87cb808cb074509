"""Networks and their optimisers, with one set of weights for each seed."""
