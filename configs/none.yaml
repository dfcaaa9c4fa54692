# No recipe: what is not given keeps the default that --help shows.
