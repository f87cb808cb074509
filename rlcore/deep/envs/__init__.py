"""One seed's environments, as the compiled loops step them: in Python, as twins, or by sampling from a table."""
