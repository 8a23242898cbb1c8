import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from excise.lifecycle.notifications.outbox import deliver
from excise.resolvers.root import subscribe
from support.retirement import deprecate, outbox, receiving, remove, state_of, use


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


def send(api):
    return deliver(api.workspace, api.service.settings)


def test_each_endpoint_gets_what_concerns_it(embedded_settings, open_api, receiver):
    routes = {name: f"{receiver.url}/{name}" for name in ("tax", "payroll", "hr", "ops")}
    api = open_api(
        embedded_settings, notify=f"{receiver.url}/all", notify_admins=f"{receiver.url}/admins", notify_owners=routes
    )
    api.upsert([{"id": id_, "kind": "CAPSULE", "owner": id_} for id_ in ("tax", "payroll", "hr")], [("payroll", "tax")])
    use(api, {"target": "tax", "user": "ops"})
    remove(api, "tax")
    assert send(api) == 1
    assert sorted(got[:2] for got in receiver.got) == [
        (name, "tax has been softly removed") for name in ("all", "ops", "payroll", "tax")
    ]
    assert receiver.got[0][2].endswith("Owners: tax, payroll\nRecent users: ops")


def test_a_dead_endpoint_loses_nothing_and_blocks_nothing(settings, open_api, receiver, clock):
    given = settings | {"notify": f"{receiver.url}/up {receiver.url}/secret"}
    api = open_api(given)
    receiver.down.add("secret")
    api.upsert(["a", "b"])
    remove(api, "a", mode="HARD")
    remove(api, "b", mode="HARD")
    assert (send(api), send(api), state_of(api, "a")) == (0, 0, None)
    waiting = {"status": "PENDING", "attempts": 1, "error": "A JSON endpoint did not take it."}
    assert outbox(api, "status attempts error") == [waiting, waiting]

    receiver.down.clear()
    clock.advance(days=200)
    assert send(open_api(given)) == 2
    assert [got[:2] for got in receiver.got] == [
        (name, f"{id_} has been removed") for name in ("up", "secret") for id_ in "ab"
    ]


def test_a_message_waits_for_a_working_url(embedded_settings, open_api, receiver, clock):
    api = open_api(embedded_settings)
    api.upsert(["a"])
    deprecate(api, "a")
    assert (send(api), outbox(api, "status")) == (0, [{"status": "UNADDRESSED"}])
    assert send(open_api(embedded_settings, notify="misspelt://key")) == 0
    (waiting,) = outbox(api, "id error")
    assert "key" not in waiting["error"]
    api("mutation ($id: ID!) { retryNotification(id: $id) { id } }", id=waiting["id"])
    assert send(open_api(embedded_settings, notify=f"{receiver.url}/all")) == 1
    clock.advance(days=91)
    assert (send(api), outbox(api)) == (0, [])


def test_of_several_replicas_one_sends_each_message(settings, open_api, receiver):
    replicas = [open_api(settings, notify=f"{receiver.url}/all") for _ in range(3)]
    replicas[0].upsert(list("abcde"))
    for id_ in "abcde":
        deprecate(replicas[0], id_)
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(send, replicas)) == 5
    # As if a process had died after making the messages, and before moving the cursor.
    replicas[0].workspace.store.drop_value(replicas[0].workspace.name, "cursor", "outbox")
    assert send(replicas[1]) == 0
    assert sorted(title for _, title, _ in receiver.got) == [f"{id_} is deprecated" for id_ in "abcde"]


def test_the_subscription_sees_another_replicas_commits_and_ends_with_its_listener(settings, open_api):
    listener, writer = open_api(settings), open_api(settings)
    start = writer.upsert(["a"])
    writer.upsert(["b"])

    async def listen():
        context = listener.service.context(listener.workspace.name, listener.caller)
        stream = subscribe(
            context, f"subscription {{ events(afterRevision: {start}) {{ kind subjects }} }}", None, None
        )
        replayed, coming = await anext(stream), asyncio.ensure_future(anext(stream))
        await asyncio.to_thread(deprecate, writer, "a")
        live = await asyncio.wait_for(coming, 120)
        await stream.aclose()
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return [result.data["events"] for result in (replayed, live)]

    assert asyncio.run(listen()) == [
        {"kind": "upsert", "subjects": ["b"]},
        {"kind": "deprecation-started", "subjects": ["a"]},
    ]
