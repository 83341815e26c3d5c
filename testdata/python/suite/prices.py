class Price:
    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return self.cents == other.cents

    def __repr__(self):
        return f"Price({self.cents})"


def discount(quantity):
    if quantity > 10:
        return 120
    return 0


def total(cents, quantity):
    return Price(cents * quantity * (100 - discount(quantity)) // 100)


def parse(text):
    return Price(int(text))
