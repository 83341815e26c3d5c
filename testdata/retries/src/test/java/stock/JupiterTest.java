package stock;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class JupiterTest {
    @Test
    void slow() throws Exception {
        assertEquals("full", Stock.level("tea"));
    }

    @Test
    void broken() throws Exception {
        assertEquals("half", Stock.level("jam"));
    }
}
