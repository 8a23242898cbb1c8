"""Runs GraphQL operations in process."""

from datetime import UTC, datetime, timedelta

from excise.graph.access import Caller, Role


class Clock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


class Api:
    def __init__(self, service, workspace, role=Role.ADMIN):
        self.service, self.workspace = service, service.workspace(workspace)
        self.caller = Caller(role.lower(), role)

    def as_role(self, role):
        return Api(self.service, self.workspace.name, role)

    def respond(self, query, /, **variables):
        return self.service.execute(self.workspace.name, self.caller, query, variables)

    def __call__(self, query, /, **variables):
        """The data of an operation that must succeed."""
        response = self.respond(query, **variables)
        assert "errors" not in response, response["errors"]
        return response["data"]

    def error(self, query, /, **variables):
        """The message and extensions of an operation that must fail."""
        response = self.respond(query, **variables)
        assert "errors" in response, response
        return {"message": response["errors"][0]["message"], **response["errors"][0]["extensions"]}

    def upsert(self, nodes=(), dependencies=()):
        """A node may be just an id, and a dependency just (source, target) or (source, target, strength)."""
        nodes = [{"id": node, "kind": "AGENT"} if isinstance(node, str) else node for node in nodes]
        dependencies = [
            d if isinstance(d, dict) else dict(zip(("source", "target", "strength"), d, strict=False))
            for d in dependencies
        ]
        return self(UPSERT, nodes=nodes, dependencies=dependencies)["upsert"]["revision"]


UPSERT = """mutation ($nodes: [NodeInput!], $dependencies: [DependencyInput!]) {
  upsert(nodes: $nodes, dependencies: $dependencies) { revision }
}"""
