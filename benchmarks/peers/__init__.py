"""rlcore beside Stable-Baselines3, SBX and rejax. `make bench` installs them and runs this."""
