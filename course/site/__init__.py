"""`course site`: the lessons and the docs as a static site."""
