"""What a page shows of its run."""
