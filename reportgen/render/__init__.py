"""The report to files. The only importer of jinja2, bokeh and markdown-it-py."""
