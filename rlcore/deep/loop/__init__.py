"""The training loop that all approximate methods share: act, step the environments, learn, and measure."""
