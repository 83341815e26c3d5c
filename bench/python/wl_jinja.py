"""Workload (a), call-heavy: compile and render a template N times. Scope: the jinja2 package."""

import sys
import time

import jinja2

SOURCE = """{% macro row(o) %}<tr><td>{{ o.id }}</td><td>{{ o.name|title }}</td>
<td>{{ '%.2f'|format(o.price * o.qty) }}</td></tr>{% endmacro %}
<h1>{{ title|upper }}</h1>
{% for o in orders if o.qty > 0 %}{{ loop.index }}{{ row(o) }}{% else %}none{% endfor %}
{% if orders|length > 5 %}{{ orders|map(attribute='name')|join(', ') }}{% endif %}"""
ORDERS = [{"id": i, "name": f"item <{i}>", "price": 1.5 * i, "qty": i % 4} for i in range(10)]
ENV = jinja2.Environment(autoescape=True)


def run(n):
    """Compile and render the template n times, and return the output's total length."""
    return sum(len(ENV.from_string(SOURCE).render(title="orders", orders=ORDERS)) for _ in range(n))


if __name__ == "__main__":
    start = time.process_time()
    print(run(int(sys.argv[1]) if len(sys.argv) > 1 else 200), f"cpu={time.process_time() - start:.3f}s")
