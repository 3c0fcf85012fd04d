"""The text, number, table and schema handling that all readers share."""
