"""TD prediction."""
