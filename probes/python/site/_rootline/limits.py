# Generated from the tables of package batch by `make generate`. Do not edit.
CALL_PARAMETERS = 32
QUERY_ROWS = 8
MAX_PART = 67108864
