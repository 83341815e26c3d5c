package shop;

import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The shop's one HTTP endpoint, which places an order. Creating it also stores the sample customers. */
@RestController
public class Api {
    private final Orders orders;

    public Api(Orders o) {
        orders = o;
        o.seed();
    }

    @PostMapping("/orders/{customer}")
    public Orders.Receipt place(@PathVariable long customer, @RequestParam String sku, @RequestParam int qty) {
        return orders.place(customer, sku, qty);
    }
}
