"""Django's PostgreSQL backend, fit for a transaction pooler and quick to say that it is down."""
