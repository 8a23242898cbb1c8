"""The GraphQL types. Their fields fetch through the loaders of the request context."""
