from browser import texts


def test_attach_to_ticket(alice, visitor):
    number = alice.create_ticket("Export hangs")
    alice.attach(f"ticket/{number}", "export.log", b"waiting for lock", description="From last night")

    assert visitor.get(f"/raw-attachment/ticket/{number}/export.log").body == b"waiting for lock"
    page = visitor.page(f"/ticket/{number}")
    assert texts(page, "#changelog .trac-field-attachment em") == ["export.log"]
    assert texts(page, "#changelog .comment") == ["From last night"]


def test_attachments_from_several_users(alice, bob):
    number = alice.create_ticket("Export hangs")
    alice.attach(f"ticket/{number}", "export.log", b"waiting for lock")
    bob.attach(f"ticket/{number}", "settings.ini", b"timeout = 0")
    bob.attach(f"ticket/{number}", "export.log", b"disk is full")

    assert alice.attachments(f"ticket/{number}") == ["export.log", "settings.ini", "export.2.log"]
    assert alice.get(f"/raw-attachment/ticket/{number}/export.log").body == b"waiting for lock"
