package rootline.calls;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import rootline.values.Errors;
import rootline.values.Layout;

/** All functions, by number and by class. It holds no class, so it keeps no loader alive. */
public final class Functions implements Errors.Frames {
    public static final Functions ALL = new Functions();

    private static final Function[] NONE = {};

    private final Map<String, Function[]> byClass = new ConcurrentHashMap<>();
    private volatile Function[] byNumber = new Function[1024];
    private int count;

    private Functions() {}

    /**
     * Numbers a function, and returns the registered instance. A class that is transformed again, as by Mockito, gets
     * the functions that it had before.
     */
    public synchronized Function register(Function function) {
        Function[] siblings = of(function.className);
        for (Function known : siblings) {
            if (known.method.equals(function.method)
                    && known.descriptor.equals(function.descriptor)
                    && known.file.equals(function.file)
                    && known.watched == function.watched
                    && Arrays.equals(known.writes, function.writes)
                    && Arrays.equals(known.locals, function.locals)
                    && Arrays.equals(known.localSorts, function.localSorts)
                    && Arrays.equals(known.lines, function.lines)) {
                return known;
            }
        }
        function.number = ++count;
        function.layoutCache = new Layout[function.sorts.length + 1];
        function.edges = new char[function.lines.length][];
        Function[] all = count < byNumber.length ? byNumber : Arrays.copyOf(byNumber, 2 * count);
        all[count] = function;
        byNumber = all;
        siblings = Arrays.copyOf(siblings, siblings.length + 1);
        siblings[siblings.length - 1] = function;
        byClass.put(function.className, siblings);
        return function;
    }

    Function get(int number) {
        return byNumber[number];
    }

    /** Returns the functions of a class that is in scope, or none. */
    public Function[] of(String className) {
        return byClass.getOrDefault(className, NONE);
    }

    /** Returns whether a class's source is in the project, as opposed to a library that --include names. */
    public boolean isOwn(String className) {
        Function[] functions = of(className);
        return functions.length > 0 && functions[0].isOwn();
    }

    @Override
    public int numberOf(StackTraceElement frame) {
        for (Function function : of(frame.getClassName())) {
            if (function.isSent()
                    && function.method.equals(frame.getMethodName())
                    && (function.hasLine(frame.getLineNumber()) || function.lines.length == 1)) {
                return function.number;
            }
        }
        return 0;
    }
}
