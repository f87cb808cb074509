"""An environment's frames."""
