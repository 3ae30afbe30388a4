"""How well scores agree with people's ratings: statistics, misjudged pairs and the report."""
