"""One picture for each kind of result, drawn in a page or with matplotlib."""
