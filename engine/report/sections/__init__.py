"""The report's sections, one a file. Each is a function from a `Study` to a `Section`."""
