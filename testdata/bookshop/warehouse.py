"""The service that the shop calls."""

import flask

app = flask.Flask(__name__)


@app.post("/shipments")
def shipment() -> tuple[dict[str, str], int]:
    return {"parcel": f"P-{flask.request.get_json()['copies']}"}, 201
