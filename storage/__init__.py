"""The SQLite log: its schema, migrations and queries."""
