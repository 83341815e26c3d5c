"""A user of Trac's web interface, whose requests are served in the test's process."""

import csv
import io

from trac.web.main import dispatch_request
from webtest import TestApp


def texts(element, selector):
    """Returns the visible text of each match of a CSS selector."""
    return [" ".join(match.get_text().replace("\u200b", "").split()) for match in element.select(selector)]


class Browser:
    def __init__(self, env, user=None):
        environ = {"trac.env_path": env.path}
        if user:
            environ["REMOTE_USER"] = user
        self.app = TestApp(dispatch_request, extra_environ=environ, lint=False, parser_features="lxml")
        self.app.set_cookie("trac_form_token", "0123abcd")

    def get(self, path, **params):
        return self.app.get(path, params, status=200)

    def page(self, path, **params):
        return self.get(path, **params).html

    def post(self, path, status=303, files=None, **params):
        """Submits a form. Trac redirects when it accepts the form, and otherwise shows it again with a warning."""
        return self.app.post(path, {"__FORM_TOKEN": "0123abcd", **params}, upload_files=files, status=status)

    def table(self, path, **params):
        """Returns the rows of a page's CSV export."""
        export = self.get(path, format="csv", **params)
        return list(csv.DictReader(io.StringIO(export.body.decode("utf-8-sig"))))

    def query(self, **params):
        """Returns the numbers of the tickets that a custom query finds."""
        return [int(row["id"]) for row in self.table("/query", **{"order": "id", **params})]

    def ticket(self, number):
        return self.table(f"/ticket/{number}")[0]

    def create_ticket(self, summary, **fields):
        params = {f"field_{name}": value for name, value in fields.items()}
        response = self.post("/newticket", field_summary=summary, submit="Create ticket", **params)
        return int(response.location.rsplit("/", 1)[1])

    def change_ticket(self, number, action="leave", **params):
        opened = self.page(f"/ticket/{number}").select_one("[name=view_time]")["value"]
        return self.post(f"/ticket/{number}", action=action, view_time=opened, start_time=opened, submit="Submit changes", **params)

    def batch_modify(self, numbers, action="leave", **params):
        self.post("/batchmodify", selected_tickets=",".join(map(str, numbers)), action=action, **params)

    def save_milestone(self, current_name, **params):
        self.post("/milestone", action="edit", id=current_name, **{"name": current_name, **params})

    def save_wiki(self, name, text, version=0, **params):
        return self.post(f"/wiki/{name}", action="edit", text=text, version=version, **params)

    def wiki_text(self, name, **params):
        return self.get(f"/wiki/{name}", format="txt", **params).text

    def attach(self, parent, filename, content, **params):
        self.post(f"/attachment/{parent}/", action="new", files=[("attachment", filename, content)], **params)

    def attachments(self, parent):
        return texts(self.page(f"/attachment/{parent}/"), "dl.attachments dt > a:first-child")
