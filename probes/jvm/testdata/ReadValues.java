import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import rootline.values.Layout;
import rootline.values.Values;
import rootline.wire.Encoder;

/**
 * Runs the agent's value reader. Each line of input is a shape and a size from the shared vectors, or the name of an example.
 * Each line of output has the value's encoding in hexadecimal, its fingerprint, and whether it is mutable.
 */
public final class ReadValues {
    private ReadValues() {}

    static final class Link {
        Object next;
    }

    static final class Money {
        final long cents = Long.parseLong("1990");
        final String currency = new String("EUR");
    }

    static final class Cart {
        final List<String> items = new ArrayList<>(Arrays.asList("tea"));
        final Money total = new Money();
    }

    /** Ends the process if the reader calls one of its methods. */
    static final class Trap extends AbstractList<Object> {
        int loads;

        private static int fail() {
            Runtime.getRuntime().halt(3);
            return 0;
        }

        @Override
        public Object get(int index) {
            return fail();
        }

        @Override
        public int size() {
            return fail();
        }

        @Override
        public Iterator<Object> iterator() {
            return Collections.<Object>singleton(fail()).iterator();
        }

        @Override
        public String toString() {
            return String.valueOf(fail());
        }
    }

    private static Object example(String name) {
        switch (name) {
            case "null":
                return null;
            case "float":
                return 0.1f;
            case "decimal":
                return new BigDecimal("19.90");
            case "big":
                return BigInteger.ONE.shiftLeft(70).negate();
            case "unicode":
                return "na\u00efve \u20ac";
            case "builder":
                return new StringBuilder("ab").append('c');
            case "enum":
                return DayOfWeek.MONDAY;
            case "time":
                return LocalDateTime.of(2020, 1, 2, 3, 4);
            case "date":
                return new Date(1000);
            case "uuid":
                return new UUID(1, 2);
            case "atomic":
                return new AtomicInteger(7);
            case "optional":
                return Optional.of(1);
            case "ints":
                return new int[] {1, 2};
            case "other-ints":
                return new int[] {2, 1};
            case "set":
                return new TreeSet<>(Arrays.asList(2, 1));
            case "empty":
                return Collections.emptyList();
            case "lambda":
                return (Runnable) () -> {};
            case "money":
                return new Money();
            case "cart":
                return new Cart();
            case "cycle":
                Link link = new Link();
                link.next = link;
                return link;
            case "trap":
                return Collections.unmodifiableList(new Trap());
            default:
                throw new IllegalArgumentException(name);
        }
    }

    private static Object shaped(String shape, int size) throws ReflectiveOperationException {
        String text = String.join("", Collections.nCopies(size, "a"));
        switch (shape) {
            case "text":
                return text;
            case "bytes":
                return text.getBytes();
            case "inner-text":
                return Arrays.asList(text);
            case "list":
                return new ArrayList<>(Collections.nCopies(size, 1));
            case "map":
                Map<Integer, Integer> map = new HashMap<>();
                for (int i = 0; i < size; i++) {
                    map.put(i, i);
                }
                return map;
            case "nested":
                return size == 0 ? 1 : Collections.singletonList(shaped(shape, size - 1));
            case "linked":
                Link link = new Link();
                link.next = size == 1 ? 1 : shaped(shape, size - 1);
                return link;
            case "fields":
                // The test generates these classes.
                return Class.forName("Fields" + size).getDeclaredConstructor().newInstance();
            default:
                throw new IllegalArgumentException(shape);
        }
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        Values values = new Values();
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            String[] words = line.split(" ");
            Object value = words.length == 1 ? example(line) : shaped(words[0], Integer.parseInt(words[1]));
            Encoder out = new Encoder();
            values.encodeBrief(value).appendTo(out);
            for (byte written : out.toArray()) {
                System.out.printf("%02x", written);
            }
            System.out.println(
                    " " + values.fingerprint('L', value, 0) + " " + Values.isMutable('L', value, new Layout[1], 0));
        }
    }
}
