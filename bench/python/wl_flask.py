"""Workload (c): Flask + SQLAlchemy + sqlite, N POST+GET pairs by the test client. Scope: this file."""

import sys
import time

from flask import Flask, jsonify, request
from sqlalchemy import ForeignKey, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from sqlalchemy.pool import StaticPool


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "product"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    cents: Mapped[int]


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    product_id: Mapped[int] = mapped_column(ForeignKey("product.id"))
    qty: Mapped[int]
    total: Mapped[int]


engine = create_engine("sqlite://", poolclass=StaticPool)
Base.metadata.create_all(engine)
with Session(engine) as setup:
    setup.add_all(Product(id=i, name=f"p{i}", cents=100 * i) for i in range(1, 11))
    setup.commit()
app = Flask(__name__)


def check_qty(qty):
    if qty < 1:
        raise ValueError("qty must be positive")
    return qty


def find_product(session, product_id):
    return session.scalars(select(Product).where(Product.id == product_id)).one()


def discount(qty):
    return 10 if qty >= 5 else 0


def price(product, qty):
    return product.cents * qty * (100 - discount(qty)) // 100


def place_order(session, product_id, qty):
    product = find_product(session, product_id)
    order = Order(product_id=product.id, qty=check_qty(qty), total=price(product, qty))
    session.add(order)
    session.commit()
    return order


def to_json(order):
    return {"id": order.id, "qty": order.qty, "total": order.total}


@app.post("/orders")
def create_order():
    with Session(engine) as session:
        try:
            return jsonify(to_json(place_order(session, request.json["product"], request.json["qty"]))), 201
        except ValueError as error:
            return jsonify(error=str(error)), 400


@app.get("/orders/<int:order_id>")
def show_order(order_id):
    with Session(engine) as session:
        return jsonify(to_json(session.get(Order, order_id)))


def run(n):
    """Post n orders, read back those that were accepted, and return the sum of their totals."""
    client, total = app.test_client(), 0
    for i in range(n):
        made = client.post("/orders", json={"product": i % 10 + 1, "qty": (i + 1) % 10})
        if made.status_code == 201:
            total += client.get(f"/orders/{made.json['id']}").json["total"]
    return total


if __name__ == "__main__":
    start = time.process_time()
    print(run(int(sys.argv[1]) if len(sys.argv) > 1 else 500), f"cpu={time.process_time() - start:.3f}s")
