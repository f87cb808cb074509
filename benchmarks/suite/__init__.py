"""Small environments in users' styles, on which the general defaults are tuned and judged. `method.py` says how."""
