package stock;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class VintageTest {
    @Test
    public void slow() throws Exception {
        assertEquals("full", Stock.level("rice"));
    }
}
