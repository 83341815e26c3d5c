package modern;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import subjects.Marks.Tag;
import subjects.Marks.Typed;
import subjects.Marks.Unseen;

/** Records and sealed types, which need JDK 17. */
public final class Modern implements Supplier<Class<?>[]>, Callable<Object> {
    sealed interface Parcel permits Letter, Box, Tube, Empty {}

    /** The JVM fails to merge the constant pool of a record whose components have type annotations. */
    record Letter(@Typed("weight") int grams, @Tag("stamps") List<@Typed("stamp") String> stamps) implements Parcel {
        Letter {
            stamps = List.copyOf(stamps);
        }

        int postage(String rate) {
            try {
                return grams * Integer.parseInt(rate);
            } catch (Throwable e) {
                return e.getMessage().length();
            }
        }
    }

    /** The JVM gives agents a malformed class for a record whose components have annotations that it does not keep. */
    record Box<T>(@Unseen T content, @Unseen @Tag String label) implements Parcel {
        int volume(int side) {
            return side * side * side;
        }
    }

    static non-sealed class Tube implements Parcel {
        private int length = 7;
    }

    record Empty() implements Parcel {}

    @Override
    public Class<?>[] get() {
        return new Class<?>[] {Modern.class, Parcel.class, Letter.class, Box.class, Tube.class, Empty.class};
    }

    @Override
    public Object call() {
        Letter letter = new Letter(20, List.of("red"));
        Box<String> box = new Box<>("tea", "fragile");
        return List.of(letter, letter.postage("3"), box, box.volume(2), new Tube().length, new Empty());
    }
}
