package rootline.calls;

import java.util.Arrays;
import rootline.memory.DontInline;
import rootline.values.Layout;
import rootline.wire.Format;
import rootline.wire.Records;
import rootline.wire.Stream;
import rootline.wire.Throttle;

/**
 * A method that has been instrumented. Its public fields are set before it is registered, and never change afterwards.
 */
public final class Function {
    /** The length of a row of firstEdges, and so the most lines that a function with such a table may have. */
    static final int ROW = 128;

    public String className;
    public String method;
    public String descriptor;
    /** The full name of the declared method around a lambda or a local class, or "". */
    public String owner = "";

    public String file = "";
    public boolean isTest;
    public String[] parameters;
    /** The sort of each parameter and of the result: a descriptor's letter, with L for all objects. */
    public char[] sorts;

    public char resultSort;
    /** Has a bit for each parameter that the call might change. */
    public int watched;
    /** Has a bit for each parameter that the method assigns another object to. */
    public int assigned;
    /**
     * The method's lines, by the indexes that its code passes to {@link Call#at}. Index 0 stands for the entry and the
     * exit.
     */
    public int[] lines = {-1};
    /** For each index of a line, whether the line might change an object. Index 0 is true if any call might. */
    public boolean[] writes = {true};
    /** The packages out of scope that the method calls. */
    public String[] outside = {};
    /** The names of the local variables, or null unless the method is zoomed. */
    public String[] locals;

    public char[] localSorts;

    int number;
    /** The stream's epoch in which the collector has muted the function. */
    int mutedIn;
    /** For each parameter and then the result, the layout of the object that was there last. */
    Layout[] layoutCache;
    /**
     * The number of each edge, from 1, by the indexes of the line that it leads to and the line that it comes from. It
     * is 0 for an edge not yet taken.
     */
    char[][] edges;
    /**
     * A flat copy of the numbers of the first 64 edges, for the fast path. It is empty for a function with too many
     * lines.
     */
    byte[] firstEdges = {};

    // The stream's lock guards these.
    private int[] edgeEnds = {};
    private int edgeCount;
    /** Has the bit of each of the first edges that leads to a line which writes. */
    private long writingEdges;

    private int sentEdges;
    private int epoch;

    public int number() {
        return number;
    }

    /** Returns whether the method's source is in the project. */
    public boolean isOwn() {
        return file.startsWith("/") && !file.contains("!/");
    }

    boolean hasLine(int line) {
        for (int own : lines) {
            if (own == line) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether a call that took some path might have changed its arguments. */
    boolean mayHaveWritten(long path, long[] morePath) {
        return writes[0] || morePath != null || (path & writingEdges) != 0;
    }

    /** Numbers an edge that is taken for the first time. */
    int addEdge(int from, int to) {
        Stream.INSTANCE.lock();
        try {
            if (edges[to] == null) {
                edges[to] = new char[lines.length];
            }
            if (edges[to][from] == 0) {
                if (2 * edgeCount == edgeEnds.length) {
                    edgeEnds = Arrays.copyOf(edgeEnds, 4 * edgeCount + 8);
                }
                edgeEnds[2 * edgeCount] = lines[from];
                edgeEnds[2 * edgeCount + 1] = lines[to];
                writingEdges |= writes[to] && edgeCount < Long.SIZE ? 1L << edgeCount : 0;
                edges[to][from] = (char) ++edgeCount;
                if (edgeCount <= Long.SIZE && lines.length <= ROW) {
                    firstEdges = firstEdges.length > 0 ? firstEdges : new byte[lines.length * ROW];
                    firstEdges[to * ROW + from] = (byte) edgeCount;
                }
            }
            return edges[to][from];
        } finally {
            Stream.INSTANCE.held = 0;
        }
    }

    /** Returns whether the collector has the function's definition. */
    boolean isSent() {
        return epoch == Stream.INSTANCE.epoch;
    }

    /**
     * Sends the function's definition and edges where the collector lacks them, and notes whether the collector has
     * muted the function. The lock must be held.
     */
    void send() {
        if (!isSent() || sentEdges < edgeCount) {
            sendDefinitions();
        }
        if (Throttle.mutes(number)) {
            mutedIn = Stream.INSTANCE.epoch;
        }
    }

    @DontInline
    private void sendDefinitions() {
        if (!isSent()) {
            define();
        }
        for (; sentEdges < edgeCount; sentEdges++) {
            Records.write(Format.EDGE, 0, number, edgeEnds[2 * sentEdges], edgeEnds[2 * sentEdges + 1]);
        }
    }

    /** Writes the function's definition, and a note for each package out of scope that the function calls. */
    private void define() {
        int first = lines.length > 1 ? lines[1] : 0;
        int last = first;
        for (int i = 1; i < lines.length; i++) {
            first = Math.min(first, lines[i]);
            last = Math.max(last, lines[i]);
        }
        String name = className + "." + method;
        String shortName = name.substring(className.lastIndexOf('.') + 1);
        int flags =
                (isTest ? Format.FUNCTION_IS_TEST : 0) | (method.equals("<clinit>") ? Format.FUNCTION_RUNS_ONCE : 0);
        Records.write(
                Format.FUNCTION,
                0,
                number,
                name,
                shortName,
                owner,
                file,
                first,
                last,
                flags,
                String.join(" ", parameters),
                "");
        for (String called : outside) {
            Records.write(Format.NOTE, 0, "outside", called + " was called, and is out of scope", called);
        }
        sentEdges = 0;
        epoch = Stream.INSTANCE.epoch;
    }
}
