"""Sharing processor time and memory among the runs of one server."""
