# Every target sets up .venv first; all that is needed is Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: schema

schema: ## Write schemas/report.schema.json again from the report's types
	$(BIN)/python -c 'import json; from reportgen.render.report_json import report_schema; print(json.dumps(report_schema(), indent=1))' > schemas/report.schema.json.new
	mv schemas/report.schema.json.new schemas/report.schema.json
