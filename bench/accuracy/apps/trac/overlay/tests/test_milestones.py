from browser import texts


def test_milestone_progress(admin):
    numbers = [admin.create_ticket(summary, milestone="milestone1") for summary in ("Export hangs", "Import hangs", "Menu flickers")]
    admin.batch_modify(numbers[:1], "resolve", action_resolve_resolve_resolution="fixed")

    assert texts(admin.page("/milestone/milestone1"), ".info .percent") == ["33%"]
    assert texts(admin.page("/roadmap"), ".milestone .percent") == ["33%"]


def test_roadmap(alice):
    alice.create_ticket("Export hangs", milestone="milestone1", component="component1")
    alice.create_ticket("Import hangs", milestone="milestone2", component="component1")
    alice.create_ticket("Menu flickers", milestone="milestone1", component="component2")

    page = alice.page("/roadmap")
    assert texts(page, ".milestone h2 em") == ["milestone1", "milestone2", "milestone3", "milestone4"]
    assert texts(page, ".milestone .legend .first") == ["Total number of tickets: 2", "Total number of tickets: 1"]


def test_create_milestone(admin):
    admin.save_milestone("", name="Harvest", description="The autumn release.", due="on", duedate="2021-10-01T18:00:00Z")

    page = admin.page("/roadmap")
    assert texts(page, ".milestone h2 em")[:2] == ["Harvest", "milestone1"]
    assert texts(page, ".milestone .description")[0] == "The autumn release."


def test_complete_milestone(admin):
    done = admin.create_ticket("Export hangs", milestone="milestone1")
    left = admin.create_ticket("Import hangs", milestone="milestone1")
    admin.batch_modify([done], "resolve", action_resolve_resolve_resolution="fixed")

    admin.save_milestone("milestone1", completed="on", completeddate="2021-01-15T12:00:00Z", retarget="on", target="milestone2")

    assert admin.query(milestone="milestone1") == [done]
    assert admin.query(milestone="milestone2") == [left]
    assert "milestone1" not in texts(admin.page("/roadmap"), ".milestone h2 em")


def test_rename_milestone(admin):
    number = admin.create_ticket("Export hangs", milestone="milestone2")
    admin.create_ticket("Import hangs", milestone="milestone3")

    admin.save_milestone("milestone2", name="Blossom")

    assert texts(admin.page("/roadmap"), ".milestone h2 em") == ["Blossom", "milestone1", "milestone3", "milestone4"]
    assert admin.query(milestone="Blossom") == [number]
