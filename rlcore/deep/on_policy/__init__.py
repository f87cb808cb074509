"""What the policy-gradient methods share."""
