"""The report of a run, as data, as Markdown and for the page."""
