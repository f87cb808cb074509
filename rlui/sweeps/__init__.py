"""The parts of the Tuning page: the forms of a sweep and of a tuning, their plots, and the socket between them."""
