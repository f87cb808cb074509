"""What every part shares: experiments, the base of all settings, the learner interface, and saved state."""
