"""The training loop around an update rule, over a transition table or over real environments."""
