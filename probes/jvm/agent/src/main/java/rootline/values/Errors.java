package rootline.values;

import java.lang.reflect.Method;
import rootline.memory.FieldSlot;
import rootline.memory.Modules;
import rootline.memory.Reflection;
import rootline.wire.Format;

/** Reads exceptions, without the methods that the program's own may override. */
public final class Errors {
    /** Beyond these innermost frames, only those of recorded functions are kept. */
    private static final int INNER_FRAMES = 8;

    private static final int MAX_NAME_LENGTH = 200;
    private static final Method STACK = stackMethod();
    // A subclass may have fields of the same names.
    private static final FieldSlot MESSAGE = Reflection.slot(Throwable.class, "detailMessage");
    private static final FieldSlot CAUSE = Reflection.slot(Throwable.class, "cause");

    /** Maps stack frames to recorded functions. */
    public interface Frames {
        /** Returns the function's number, or 0. */
        int numberOf(StackTraceElement frame);
    }

    private Errors() {}

    private static Method stackMethod() {
        try {
            Method method = Throwable.class.getDeclaredMethod("getOurStackTrace");
            method.setAccessible(true);
            return method;
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns the message that an exception was made with. */
    static String detail(Throwable error) {
        Object message = MESSAGE.read(error);
        return message == null ? "" : (String) message;
    }

    /** Returns an exception's cause, or null. Some of the JDK's exceptions keep the cause in a field of their own. */
    public static Throwable cause(Throwable error) {
        Object cause = CAUSE.read(error);
        if ((cause == null || cause == error) && Modules.isJdk(error.getClass().getClassLoader())) {
            cause = Reflection.either(error, "target", "exception", "undeclaredThrowable", "ex");
        }
        return cause instanceof Throwable && cause != error ? (Throwable) cause : null;
    }

    /**
     * Returns an exception's message. Only the JDK's and the test runners' exceptions have getMessage called, since
     * some build the message there.
     */
    private static String message(Throwable error) {
        String name = error.getClass().getName();
        boolean asked = name.startsWith("java.") && cause(error) == null
                || name.startsWith("org.junit.Comparison")
                || name.startsWith("junit.framework.")
                || name.startsWith("org.junit.internal.Array");
        String message = asked ? error.getMessage() : detail(error);
        return message == null ? "" : message;
    }

    /** Encodes an exception and its causes, each with its class, its message and its stack. */
    static void write(Walker to, Throwable first, Frames frames) {
        int count = 0;
        for (Throwable error = first;
                error != null && count <= Format.JVM_ERROR_CAUSES;
                error = cause(error), count++) {
            to.out.named(Format.TAG_THROWN, error.getClass().getName());
            String message = message(error);
            Layout layout = Layout.of(error);
            if (message.isEmpty() && layout.names.length > 0 && layout.shape == Shape.ERROR) {
                to.fields(error, layout, Walker.WITHIN + 1);
            } else {
                to.text(Format.KIND_STRING, message, Format.JVM_ERROR_TEXT);
            }
            writeStack(to, error, frames, count == 0 ? Format.STACK_FRAMES : INNER_FRAMES + 2);
        }
        for (; count > 0; count--) {
            to.out.close(0);
        }
    }

    /** Writes only an exception's class and message, without calling any of its methods. */
    static void writeWithoutStack(Walker to, Throwable error) {
        to.out.named(Format.TAG_THROWN, error.getClass().getName());
        to.text(Format.KIND_STRING, detail(error), Format.JVM_ERROR_TEXT);
        to.out.close(0);
    }

    /** Encodes an exception's innermost frames, and beyond those the frames of recorded functions. */
    private static void writeStack(Walker to, Throwable error, Frames frames, int maxLength) {
        StackTraceElement[] stack;
        try {
            stack = (StackTraceElement[]) STACK.invoke(error);
        } catch (ReflectiveOperationException e) {
            // The call fails only when stack or memory runs out.
            throw new StackOverflowError();
        }
        int written = 0;
        for (int i = 0; i < stack.length && written < maxLength; i++) {
            StackTraceElement frame = stack[i];
            int function = frames.numberOf(frame);
            int line = Math.max(frame.getLineNumber(), 0);
            if (function != 0) {
                to.out.frame(function, "", "", line);
                written++;
            } else if (i == written && i < INNER_FRAMES) {
                to.out.frame(
                        0,
                        truncateName(frame.getClassName() + "." + frame.getMethodName()),
                        truncateName(sourcePathOf(frame)),
                        line);
                written++;
            }
        }
    }

    private static String sourcePathOf(StackTraceElement frame) {
        String type = frame.getClassName();
        String folder = type.substring(0, type.lastIndexOf('.') + 1).replace('.', '/');
        return frame.getFileName() == null ? "" : folder + frame.getFileName();
    }

    private static String truncateName(String text) {
        return text.substring(0, Math.min(text.length(), MAX_NAME_LENGTH));
    }
}
