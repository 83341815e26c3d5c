package stock;

import java.io.File;
import java.io.IOException;

final class Stock {
    private Stock() {}

    /** An item is empty the first time that any process asks. */
    static String level(String item) throws IOException {
        return new File(System.getenv("STOCK"), item).createNewFile() ? "empty" : "full";
    }
}
