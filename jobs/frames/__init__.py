"""wikisem inside your own Spark program: articles and search results as DataFrames."""
