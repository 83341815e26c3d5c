package subjects;

import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import library.Absent;
import library.Chore;
import subjects.Marks.Tag;
import subjects.Marks.Typed;
import subjects.Marks.Unseen;

/** Classes with each attribute that Java 8 has. */
public final class Classic implements Supplier<Class<?>[]>, Callable<Object> {
    private final Repository repository = (Repository) Proxy.newProxyInstance(
            Classic.class.getClassLoader(), new Class<?>[] {Repository.class}, (proxy, method, arguments) -> "found");
    private final Object inConstructor;

    public Classic() {
        inConstructor = new Object() {
            @Override
            public boolean equals(Object other) {
                return other == this;
            }

            @Override
            public int hashCode() {
                return 1;
            }
        };
    }

    interface Repository {
        String find(@Tag("key") String sku);

        default String findTwice(String sku) {
            Supplier<String> again = () -> find(sku);
            return find(sku) + again.get();
        }
    }

    @Tag("first")
    @Tag(value = "second", sizes = 3, type = int[].class)
    abstract static class Base<@Typed("variable") T extends @Typed("bound") Comparable<T>> {
        abstract T pick(T left, T right);
    }

    @SuppressWarnings("serial")
    static class Scale extends @Typed("super") Base<@Typed("argument") String>
            implements @Typed("interface") Serializable {
        static final long LIMIT = 1L << 33;

        @Tag
        @Unseen
        Map<@Typed("key") String, List<@Typed("item") Integer>> rates = Collections.emptyMap();

        @Tag("constructor")
        Scale(@Tag("unit") final String unit, int... marks) {}

        @Override
        String pick(String left, String right) {
            return left;
        }

        static int price(int grams) {
            return grams * 2;
        }

        static long price(long grams, @Unseen @Tag("rate") double rate) {
            return (long) (grams * rate);
        }

        @Deprecated
        <@Typed("own") E extends Exception> @Typed("result") int weigh(
                @Typed("receiver") Scale this, @Typed("text") String label) throws @Typed("thrown") IOException, E {
            try {
                return Integer.parseInt(label);
            } catch (Throwable e) {
                return e.getMessage().isEmpty() ? 0 : -1;
            }
        }

        native void calibrate(int offset);

        class Pan {
            Pan(@Tag("inner") int size) {}
        }
    }

    enum Size {
        SMALL("s") {
            @Override
            int grams(int count) {
                return count;
            }
        };

        Size(@Tag("code") String code) {}

        abstract int grams(int count);
    }

    static class Patched {
        static String origin(String prefix) {
            return prefix + "as compiled";
        }
    }

    /** Reflection can list only its public methods. */
    public static class Partial {
        public static int half(int whole) {
            return whole / 2;
        }

        private static void use(Absent absent) {}
    }

    /** It is loaded, but neither linked nor initialised. */
    static class Unused {
        static {
            System.out.println("Unused was initialised");
        }

        void wait(String reason) {}
    }

    static class Broken {
        static final int NUMBER = Integer.parseInt("none");

        void mend(String part) {}
    }

    private static Supplier<String> local(String captured) {
        class Local implements Supplier<String> {
            @Override
            public String get() {
                return captured;
            }
        }
        return new Local();
    }

    private static List<String> anonymous() {
        return new AbstractList<String>() {
            @Override
            public String get(int index) {
                try {
                    return Arrays.asList("item").get(index);
                } catch (Throwable e) {
                    throw new IndexOutOfBoundsException(e.getMessage());
                }
            }

            @Override
            public int size() {
                return 1;
            }
        };
    }

    @Override
    public Class<?>[] get() {
        try {
            System.out.println(Broken.NUMBER);
        } catch (ExceptionInInitializerError e) {
            System.out.println("Broken failed to initialise");
        }
        Unused.class.getName();
        return new Class<?>[] {
            Classic.class,
            Tag.class,
            Repository.class,
            repository.getClass(),
            inConstructor.getClass(),
            Base.class,
            Scale.class,
            Scale.Pan.class,
            Size.class,
            Size.SMALL.getClass(),
            Patched.class,
            Partial.class,
            Broken.class,
            local("").getClass(),
            anonymous().getClass(),
            Chore.class
        };
    }

    @Override
    public Object call() throws Exception {
        IntUnaryOperator price = Scale::price;
        int limit = 3;
        IntUnaryOperator capped = grams -> Math.min(grams, limit);
        return Arrays.asList(
                price.applyAsInt(21),
                capped.applyAsInt(5),
                new Scale("g").weigh("heavy"),
                Size.SMALL.grams(2),
                repository.find("a"),
                ((Repository) sku -> sku).findTwice("b"),
                Patched.origin(""),
                Partial.class.getMethod("half", int.class).getParameters()[0].getName(),
                local("near").get(),
                anonymous());
    }

    /** Makes enough calls for a ceiling on the overhead to mute one function. */
    public static Object heat() {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += Scale.price(i, 0.5);
        }
        return sum;
    }
}
