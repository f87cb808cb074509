"""Stepping an experiment's learners, and measuring what a page shows of them."""
