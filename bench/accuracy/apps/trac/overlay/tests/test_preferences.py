from browser import texts


def test_full_name(alice, bob):
    number = alice.create_ticket("Export hangs")
    assert texts(bob.page(f"/ticket/{number}"), "#ticket td[headers=h_reporter]") == ["alice"]

    alice.post("/prefs", action="save", name="Alice Liddell", email="")

    assert alice.page("/prefs").select_one("#name")["value"] == "Alice Liddell"
    assert texts(bob.page(f"/ticket/{number}"), "#ticket td[headers=h_reporter]") == ["Alice Liddell"]


def test_time_zone(alice, bob):
    alice.post("/prefs/localization", action="save", tz="GMT +1:00")
    number = alice.create_ticket("Renew the certificate", deadline="2021-03-04T15:00:00+05:30")

    assert bob.ticket(number)["deadline"] == "2021-03-04T09:30:00Z"
    assert alice.ticket(number)["deadline"] == "2021-03-04T10:30:00+01:00"
