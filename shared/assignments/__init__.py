"""Private cases for `course assignment`. Each draws whole scenarios from the seed, and works out what must happen."""
