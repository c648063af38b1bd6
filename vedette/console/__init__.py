"""The analyst's console: a web page and a JSON API over a site's topics."""
