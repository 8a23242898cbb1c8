"""Query, Mutation and Subscription: check the caller, then call the domain."""
