"""The parts of the Sweeps page: its form, its plot, and the socket between them."""
