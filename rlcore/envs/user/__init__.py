"""Loading a user's environment, and reporting its mistakes."""
