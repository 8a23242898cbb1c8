import json

import pytest

from excise.graph.errors import ExciseError

CATALOG = """
apiVersion: backstage.io/v1alpha1
kind: Component
metadata: {name: Checkout, description: Takes payments.}
spec:
  lifecycle: production
  owner: team-pay
  system: shop
  dependsOn: [resource:orders-db]
  consumesApis: [money/rates]
  providesApis: [checkout-api]
---
apiVersion: backstage.io/v1alpha1
kind: Group
metadata: {name: team-pay}
---
"""


def test_backstage_entities_and_what_they_only_refer_to(embedded_api, load, graph):
    load(embedded_api, {"catalog-info.yaml": CATALOG})
    nodes, dependencies = graph(embedded_api)
    checkout = nodes["component:default/checkout"]
    assert (checkout.name, checkout.stage, checkout.owner) == ("Checkout", "DEPLOYED", "team-pay")
    assert checkout.parent == "system:default/shop"
    assert len(nodes) == 5
    assert {each[:3] for each in dependencies} == {
        (checkout.id, "resource:default/orders-db", "DATA"),
        (checkout.id, "api:money/rates", "RUNTIME"),
        ("api:default/checkout-api", checkout.id, "RUNTIME"),
    }


def test_a_later_catalog_fills_in_an_entity_that_was_only_referred_to(embedded_api, load, graph):
    rates = "apiVersion: backstage.io/v1alpha1\nkind: API\nmetadata: {name: rates, namespace: money}\nspec: {owner: fx}"
    load(embedded_api, {"catalog-info.yaml": CATALOG})
    load(embedded_api, {"rates.yaml": rates}, source="fx")
    load(embedded_api, {"catalog-info.yaml": CATALOG}, replace=True)
    assert graph(embedded_api)[0]["api:money/rates"].owner == "fx"


def test_a_backstage_reference_without_a_kind_is_refused(embedded_api, load):
    with pytest.raises(ExciseError, match=r"entity 1: spec\.dependsOn must say what 'orders-db' is"):
        load(embedded_api, {"catalog-info.yaml": CATALOG.replace("resource:", "")})


def test_a_backstage_kind_with_a_stray_character_is_refused(embedded_api, load):
    with pytest.raises(ExciseError, match="entity 1: kind must be letters and digits"):
        load(embedded_api, {"catalog-info.yaml": CATALOG.replace("kind: Component", "kind: Component.")})


def bom(application, dependencies):
    return json.dumps(
        {
            "bomFormat": "CycloneDX",
            "metadata": {"component": {"bom-ref": "1", "name": application, "type": "application"}},
            "components": [
                {"bom-ref": "2", "name": "log", "purl": "pkg:npm/log@1", "description": f"As {application} has it."},
                {"bom-ref": "3", "name": "lint", "version": "2", "scope": "excluded"},
            ],
            "services": [{"bom-ref": "4", "name": "mail"}],
            "dependencies": dependencies,
        }
    )


def test_bills_of_materials_meet_at_their_common_packages(embedded_api, load, graph):
    load(embedded_api, {"a.json": bom("shop", [{"ref": "1", "dependsOn": ["2", "3", "4"]}]), "b.json": bom("blog", [])})
    assert {each[:4] for each in graph(embedded_api)[1]} == {
        ("shop", "pkg:npm/log@1", "DIRECT", "CRITICAL"),
        ("shop", "lint@2", "DIRECT", "DEVELOPMENTAL"),
        ("shop", "mail", "RUNTIME", "CRITICAL"),
        ("blog", "pkg:npm/log@1", "TRANSITIVE", "CRITICAL"),
        ("blog", "lint@2", "TRANSITIVE", "DEVELOPMENTAL"),
        ("blog", "mail", "TRANSITIVE", "CRITICAL"),
    }


def test_an_unknown_bom_ref_is_refused(embedded_api, load):
    with pytest.raises(ExciseError, match="item 1 of dependencies: no component or service has the bom-ref '9'"):
        load(embedded_api, {"a.json": bom("shop", [{"ref": "1", "dependsOn": ["9"]}])})
