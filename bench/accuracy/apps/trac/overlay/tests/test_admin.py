from browser import texts


def test_edit_component(admin, alice):
    admin.post("/admin/ticket/components/component1", save="Save", name="component1", owner="carol", description="The core")

    number = alice.create_ticket("Export hangs", component="component1")
    assert alice.ticket(number)["owner"] == "carol"


def test_rename_component(admin, alice):
    number = alice.create_ticket("Export hangs", component="component2")

    admin.post("/admin/ticket/components/component2", save="Save", name="reports", owner="somebody", description="")

    assert alice.ticket(number)["component"] == "reports"
    assert texts(alice.page("/newticket"), "#field-component option") == ["component1", "reports"]


def test_grant_permission(admin, alice, bob):
    admin.post("/admin/general/perm", add="Add", subject="alice", action="MILESTONE_ADMIN")

    alice.save_milestone("", name="Harvest")
    assert "Harvest" in texts(bob.page("/roadmap"), ".milestone h2 em")
    bob.post("/milestone", action="delete", id="Harvest", status=403)


def test_permission_groups(admin, alice, bob):
    admin.post("/admin/general/perm", add="Add", subject="archivists", action="WIKI_DELETE")
    admin.post("/admin/general/perm", add="Add", subject="backoffice", group="archivists")
    admin.post("/admin/general/perm", add="Add", subject="bob", group="backoffice")
    alice.save_wiki("ScratchPad", "Nothing yet.")

    alice.post("/wiki/ScratchPad", action="delete", status=403)
    bob.post("/wiki/ScratchPad", action="delete")
    assert alice.wiki_text("ScratchPad") == ""
