"""Several processes on one Neo4j, and Neo4j going away."""

from support.api import UPSERT
from support.processes import environment_of, serving

BREAKS = '{ impact(targets: ["hub"]) { counts { breaks } } }'


def test_replicas_agree_at_once_and_outlive_neo4j(own_neo4j, embedded_settings, open_api, tmp_path):
    given = embedded_settings | {"neo4j_uri": own_neo4j.uri, "neo4j_password": own_neo4j.password}
    # Through a routing URI, as on a cluster.
    other = open_api(given, neo4j_uri=own_neo4j.uri.replace("bolt:", "neo4j:"))
    other.upsert(["hub"])
    with serving(environment_of(given), tmp_path) as server:
        for count in range(1, 9):
            writer, reader = (server, other) if count % 2 else (other, server)
            edge = {"source": f"n{count}", "target": "hub"}
            writer(UPSERT, nodes=[{"id": f"n{count}", "kind": "FILE"}], dependencies=[edge])
            assert reader(BREAKS)["impact"]["counts"]["breaks"] == count
        own_neo4j.process.kill()
        own_neo4j.process.wait()
        try:
            assert server.respond(BREAKS)["errors"][0]["extensions"]["code"] == "UNAVAILABLE"
            assert other.error(UPSERT, nodes=[{"id": "lost", "kind": "FILE"}])["code"] == "UNAVAILABLE"
            assert [server.http.get(path).status_code for path in ("/healthz", "/livez")] == [503, 200]
        finally:
            own_neo4j.start()
        assert server.http.get("/healthz").status_code == 200
        assert server(BREAKS) == other(BREAKS) == {"impact": {"counts": {"breaks": 8}}}
        assert own_neo4j.password not in server.log.read_text()
