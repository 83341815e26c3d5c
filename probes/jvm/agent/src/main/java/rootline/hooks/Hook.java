package rootline.hooks;

/** Watches some methods of the JDK or of a library. What it calls is not recorded, and what it throws goes no further. */
abstract class Hook {
    /**
     * Returns whether the hook applies to a call. It is asked before any thread state is touched, since the JVM's
     * schedulers also run some hooked methods.
     */
    boolean cares(String method, Object self, Object[] arguments) {
        return true;
    }

    /** Returns whether the hook also runs within a request that is left out. */
    boolean followsSkipped() {
        return false;
    }

    /** Runs at a method's start, or at a constructor's end. Returns true to have {@link #after} called. */
    abstract boolean before(Invocation invocation);

    /** Runs at a method's end. The error is null if the method returned. */
    void after(Invocation invocation, Object result, Throwable error) {}
}
