"""Making copies of a user's environment agree: in what its constructor draws at random, and in what it learns."""
