from browser import texts


def test_custom_query(alice):
    alice.create_ticket("Export hangs", priority="minor", component="component1")
    alice.create_ticket("Import hangs", priority="blocker", component="component2")
    alice.create_ticket("Menu flickers", priority="major", component="component1")

    assert alice.query(component="component1") == [1, 3]
    assert alice.query(summary="~hangs", priority="!minor") == [2]
    assert alice.query(status="new", order="priority") == [2, 3, 1]
    second_page = alice.page("/query", status="new", order="id", max=2, page=2)
    assert texts(second_page, "table.tickets td.summary") == ["Menu flickers"]


def test_search_tickets(alice):
    alice.create_ticket("Printer jams on labels", description="Only in the second tray.")
    alice.create_ticket("Printer is offline")
    alice.create_ticket("Menu flickers")

    assert len(texts(alice.page("/search", q="printer", ticket="on"), "#results dt")) == 2
    results = texts(alice.page("/search", q="printer tray", ticket="on"), "#results dt")
    assert results == ["#1: defect: Printer jams on labels (new)"]


def test_search_whole_site(alice):
    alice.save_wiki("OfficeGuide", "The printer is on the first floor.")
    alice.save_wiki("TravelGuide", "Take the train.")
    alice.create_ticket("Printer is offline")

    links = [link["href"] for link in alice.page("/search", q="printer").select("#results dt a")]
    assert sorted(links) == ["/ticket/1", "/wiki/OfficeGuide"]


def test_timeline(alice, bob):
    number = alice.create_ticket("Export hangs")
    bob.change_ticket(number, "resolve", action_resolve_resolve_resolution="fixed")
    alice.save_wiki("ReleaseNotes", "Export works again.")

    page = alice.page("/timeline")
    assert sorted(event["class"][0] for event in page.select("#content dt")) == ["closedticket", "newticket", "wiki"]
    assert texts(page, "dt.closedticket .trac-author") == ["bob"]
