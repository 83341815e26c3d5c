"""Workload (b): validate N orders, one in five invalid. Scope: the marshmallow package."""

import sys
import time

from marshmallow import Schema, ValidationError, fields, validate


class Line(Schema):
    sku = fields.Str(required=True, validate=validate.Length(min=3))
    qty = fields.Int(validate=validate.Range(min=1))
    price = fields.Float()


class Order(Schema):
    id = fields.Int(required=True)
    email = fields.Email()
    placed = fields.DateTime()
    lines = fields.List(fields.Nested(Line))


SCHEMA = Order()


def run(n):
    """Validate n orders, and return how many were invalid."""
    bad = 0
    for i in range(n):
        lines = [{"sku": f"SKU{j}", "qty": i % 5 if j == 0 else 2, "price": 9.5} for j in range(3)]
        try:
            SCHEMA.load({"id": i, "email": "a@example.com", "placed": "2024-01-02T03:04:05", "lines": lines})
        except ValidationError:
            bad += 1
    return bad


if __name__ == "__main__":
    start = time.process_time()
    print(run(int(sys.argv[1]) if len(sys.argv) > 1 else 5000), f"cpu={time.process_time() - start:.3f}s")
