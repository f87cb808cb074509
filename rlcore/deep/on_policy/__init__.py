"""What the on-policy policy-gradient methods share."""
