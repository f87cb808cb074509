"""`rlcore.tune` beside Stable-Baselines3 with Optuna. `method.py` says how."""
