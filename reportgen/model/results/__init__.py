"""The sections of the report, one file each. Every field here is part of report.json."""
