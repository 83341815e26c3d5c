package rootline.weave;

import java.util.HashMap;
import java.util.Map;

/**
 * Numbers the places on each line of one class, which are the conditions, operands or statements that a mutation can
 * change. Those in a lambda come after those of the methods before it.
 */
final class Places {
    private final Map<Object, Integer> earlier = new HashMap<>();

    /** A search for one place within one method. */
    final class Count {
        private final Object subject;
        private final int wanted;
        private int seen;

        private Count(Object subject, int first, int wanted) {
            this.subject = subject;
            this.wanted = wanted;
            seen = first - 1;
        }

        /** Counts a place, and returns whether it is the one that is searched for. */
        boolean isNext() {
            earlier.put(subject, Math.max(++seen, earlier.getOrDefault(subject, 0)));
            return seen == wanted;
        }
    }

    /** Returns the number of a method's first place. The subject stands for a line and an action. */
    int first(Code code, Object subject) {
        return 1 + (code.method.name.startsWith("lambda$") ? earlier.getOrDefault(subject, 0) : 0);
    }

    /** Begins a search for the place with the wanted number, in a method whose places are numbered from first. */
    Count count(Object subject, int first, int wanted) {
        return new Count(subject, first, wanted);
    }
}
