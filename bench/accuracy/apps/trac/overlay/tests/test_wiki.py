from browser import texts


def test_edit_page(alice, bob):
    alice.save_wiki("OfficeGuide", "= Office =\nOpens at nine.")
    bob.save_wiki("OfficeGuide", "= Office =\nOpens at eight.", version=1, comment="Summer hours")

    page = alice.page("/wiki/OfficeGuide")
    assert texts(page, "#wikipage h1") == ["Office"]
    assert texts(page, "#wikipage p") == ["Opens at eight."]
    assert alice.wiki_text("OfficeGuide", version=1) == "= Office =\nOpens at nine."
    assert texts(alice.page("/wiki/OfficeGuide", action="history"), "td.author") == ["bob", "alice"]


def test_links(alice):
    alice.create_ticket("Export hangs")
    alice.save_wiki("Team/Members", "Alice and Bob.")
    alice.save_wiki("Team/Notes", "See #1, [wiki:Members] and [wiki:Budget].")

    page = alice.page("/wiki/Team/Notes")
    assert [link["href"] for link in page.select("#wikipage a")] == ["/ticket/1", "/wiki/Team/Members", "/wiki/Team/Budget"]
    assert texts(page, "#wikipage a.missing") == ["Budget"]


def test_page_hierarchy(alice):
    alice.save_wiki("Manual/Backup", "Copy the database.")
    alice.save_wiki("Manual/Install/Windows", "Run the installer.")
    alice.save_wiki("Manual/Install/Linux", "Unlike on [wiki:Windows], make a [wiki:Backup] first.")

    page = alice.page("/wiki/Manual/Install/Linux")
    assert texts(page, "#pagepath a.pathentry")[1:] == ["Manual", "Install", "Linux"]
    assert [link["href"] for link in page.select("#wikipage a")] == ["/wiki/Manual/Install/Windows", "/wiki/Manual/Backup"]


def test_rename_with_redirect(admin):
    admin.save_wiki("OfficeGuide", "Opens at nine.")

    admin.post("/wiki/OfficeGuide", action="rename", new_name="HouseRules", redirect="on")

    assert admin.wiki_text("HouseRules") == "Opens at nine."
    assert [link["href"] for link in admin.page("/wiki/OfficeGuide").select("#wikipage a")] == ["/wiki/HouseRules"]


def test_move_page(admin):
    admin.save_wiki("FloorPlan", "Who sits where.")
    admin.attach("wiki/FloorPlan", "desks.txt", b"Alice: window")

    admin.post("/wiki/FloorPlan", action="rename", new_name="Office/Seating")

    assert admin.wiki_text("Office/Seating") == "Who sits where."
    assert admin.attachments("wiki/Office/Seating") == ["desks.txt"]
