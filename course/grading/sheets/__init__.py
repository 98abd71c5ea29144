"""The instructor's spreadsheets: rosters, gradebooks, adjustments and answers to questions."""
