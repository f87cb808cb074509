"""Dynamic programming: policy evaluation, policy iteration and value iteration."""
