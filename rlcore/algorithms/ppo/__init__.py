"""PPO, with clipping or with a KL penalty."""
