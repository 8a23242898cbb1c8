"""The command line. Commands run GraphQL operations, in process or with --server."""
