//! Many machines' records in PostgreSQL.
