"""Automatic tuning: what is searched, which trial comes next, a trial within its time, and what came out."""
