"""Wikipedia to articles: finding and fetching dumps, splitting them, and turning wikitext into prose."""
