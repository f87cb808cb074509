"""The run behind a page. `runner.py` takes commands, `controls.py` carries them out, and `session.py` holds the run."""
