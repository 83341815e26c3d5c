package rootline.hooks;

/**
 * The state that the hooks keep for one thread. Where a library wraps or calls itself, only the outermost method
 * counts.
 */
final class HookState {
    Tests.Running test;
    boolean inRunner;
    /** The expected and the actual value of a JUnit 4 assertion that has failed, or null. */
    Object[] compared;

    /** The kind of object whose JDBC method is running, or null. */
    Jdbc.Kind jdbcKind;
    /** The innermost of the objects that the running JDBC method has gone through, of the same kind as its own. */
    Object innermost;

    boolean logging;
    /** The body whose stream's method is running, or null. */
    Body inBody;

    Exchange serving;
    /** The request that a blocking client is in the middle of. */
    Exchange sending;
    /** The call of Apache HttpClient 4 whose request cannot be read until the client has wrapped it, or null. */
    Invocation awaitingWrapper;

    /** Makes a request the one that the thread is sending, and remembers the request that it interrupts. */
    void startSending(Exchange exchange) {
        exchange.outer = sending;
        sending = exchange;
    }

    /** Returns the request that the thread was sending, and goes back to the request that it interrupted. */
    Exchange stopSending() {
        Exchange exchange = sending;
        sending = exchange.outer;
        exchange.outer = null;
        return exchange;
    }
}
