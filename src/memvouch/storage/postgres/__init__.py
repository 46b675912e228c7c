"""The PostgreSQL back end: one schema, shared by any number of processes on any number of machines."""

from memvouch.model.errors import MissingExtra
from memvouch.model.extras import install_command

try:
    import psycopg  # noqa: F401
except ImportError as error:
    raise MissingExtra(f"PostgreSQL needs: {install_command('postgres')}") from error
