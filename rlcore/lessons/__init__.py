"""Lesson files, and judging their claims against a run."""
