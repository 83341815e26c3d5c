from browser import texts


def test_create_ticket(alice):
    number = alice.create_ticket("Export hangs", description="It '''never''' ends.", priority="critical", cc="bob; carol bob")

    page = alice.page(f"/ticket/{number}")
    assert texts(page, "#ticket .summary") == ["Export hangs"]
    assert texts(page, "#ticket .description strong") == ["never"]
    ticket = alice.ticket(number)
    assert (ticket["status"], ticket["reporter"], ticket["priority"]) == ("new", "alice", "critical")
    assert ticket["cc"] == "bob carol"


def test_comment_and_reply(alice, bob):
    number = alice.create_ticket("Export hangs")
    bob.change_ticket(number, comment="Which format?")
    alice.change_ticket(number, comment="Any of them.", replyto="1")

    page = alice.page(f"/ticket/{number}")
    assert texts(page, "#changelog .comment") == ["Which format?", "Any of them."]
    assert texts(page, "#changelog .cnum") == ["comment:1", "comment:2"]
    assert texts(page, "#changelog a.in-reply-to") == ["1"]


def test_resolve_and_reopen(alice, bob):
    number = alice.create_ticket("Export hangs")

    bob.change_ticket(number, "resolve", action_resolve_resolve_resolution="worksforme")
    ticket = alice.ticket(number)
    assert (ticket["status"], ticket["resolution"]) == ("closed", "worksforme")

    alice.change_ticket(number, "reopen")
    ticket = alice.ticket(number)
    assert (ticket["status"], ticket["resolution"]) == ("reopened", "")


def test_triage(admin, alice):
    admin.post("/admin/ticket/components", add="Add", name="billing", owner="carol")
    admin.post("/admin/ticket/components", add="Add", name="storage", owner="dave")
    number = alice.create_ticket("Invoices vanish", component="billing")
    assert alice.ticket(number)["owner"] == "carol"

    alice.change_ticket(number, field_component="storage", field_priority="blocker")

    ticket = alice.ticket(number)
    assert (ticket["component"], ticket["priority"]) == ("storage", "blocker")
    assert ticket["owner"] == "dave"


def test_create_with_custom_fields(alice):
    number = alice.create_ticket("Renew the certificate", customer="Globex", deadline="2021-03-04T09:30:00Z")
    alice.create_ticket("Export hangs", customer="Initech", deadline="2021-06-01T12:00:00Z")

    ticket = alice.ticket(number)
    assert (ticket["customer"], ticket["deadline"]) == ("Globex", "2021-03-04T09:30:00Z")
    assert alice.query(customer="Globex") == [number]


def test_edit_custom_fields(alice):
    number = alice.create_ticket("Renew the certificate", customer="Globex")
    alice.change_ticket(number, field_customer="Initech", field_deadline="2021-03-04T09:30:00Z")

    page = alice.page(f"/ticket/{number}")
    assert texts(page, "#changelog th") == ["Customer:", "Deadline:"]
    assert texts(page, "#ticket td[headers=h_customer]") == ["Initech"]


def test_batch_resolve(admin):
    numbers = [admin.create_ticket(summary, keywords="ui") for summary in ("Button is grey", "Menu flickers", "Logo is blurred")]

    admin.batch_modify(
        numbers[:2], "resolve", action_resolve_resolve_resolution="wontfix", batchmod_mode_keywords="+", batchmod_primary_keywords="legacy"
    )

    assert admin.query(status="closed", resolution="wontfix") == numbers[:2]
    assert [admin.ticket(number)["keywords"] for number in numbers] == ["ui, legacy", "ui, legacy", "ui"]


def test_batch_retag(admin):
    first = admin.create_ticket("Button is grey", keywords="ui untriaged")
    second = admin.create_ticket("Export hangs", keywords="untriaged")

    admin.batch_modify(
        [first, second], batchmod_mode_keywords="+-", batchmod_primary_keywords="confirmed", batchmod_secondary_keywords="untriaged"
    )

    assert admin.query(status="new") == [first, second]
    assert admin.ticket(first)["keywords"] == "ui, confirmed"
    assert admin.ticket(second)["keywords"] == "confirmed"
