"""The database and the journal. Statements are written once, in SQL that SQLite and PostgreSQL share."""
