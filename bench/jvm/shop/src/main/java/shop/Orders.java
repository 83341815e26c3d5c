package shop;

import java.math.BigDecimal;
import java.util.stream.IntStream;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Places orders: reads the customer, asks for a price and stores the purchase. */
@Service
public class Orders {
    public record Receipt(Long id, String customer, BigDecimal total) {}

    private final Customers customers;
    private final Purchases purchases;
    private final Prices prices;

    public Orders(Customers c, Purchases p, Prices pr) {
        customers = c;
        purchases = p;
        prices = pr;
    }

    /** Stores two sample customers, of whom the second was referred by the first. */
    @Transactional
    public void seed() {
        customers.save(new Customer(2L, "Bo", customers.save(new Customer(1L, "Al", null))));
    }

    @Transactional
    public Receipt place(long customerId, String sku, int qty) {
        Customer c = customers.findById(customerId).orElseThrow();
        if (qty <= 0) {
            throw new IllegalArgumentException("qty " + qty);
        }
        BigDecimal unit = prices.price(sku);
        BigDecimal total =
                IntStream.range(0, qty).mapToObj(i -> discount(c, unit, i)).reduce(BigDecimal.ZERO, BigDecimal::add);
        Purchase p = purchases.save(new Purchase(c, total));
        return new Receipt(p.getId(), c.getName(), p.getTotal());
    }

    /** Returns the price of unit number i. A referred customer pays 1 less from the third unit on. */
    BigDecimal discount(Customer c, BigDecimal unit, int i) {
        if (c.getReferrer() != null && i > 1) {
            return unit.subtract(BigDecimal.ONE);
        }
        return unit;
    }
}
