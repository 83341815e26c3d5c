package rootline.hooks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import rootline.calls.ThreadState;
import rootline.memory.Reflection;
import rootline.wire.Format;
import rootline.wire.Records;

/**
 * Records the lines of Logback and Log4j 2 that pass their logger's level. A message is put together with no toString.
 */
final class Logs extends Hook {
    void watch() {
        HookPoints.add(this, "ch/qos/logback/classic/", "Logger", "callAppenders");
        HookPoints.add(this, "org/apache/logging/log4j/core/config/", "LoggerConfig", "processLogEvent");
    }

    @Override
    boolean before(Invocation invocation) {
        // Log4j goes on to the parent's appenders from within.
        if (invocation.hookState.logging) {
            return false;
        }
        Object event = invocation.arguments[0];
        Object message = Reflection.field(event, "message");
        Object level = Reflection.either(Reflection.field(event, "level"), "levelStr", "name");
        Object error = Reflection.either(event, "thrown", "throwableProxy");
        error = error instanceof Throwable ? error : Reflection.field(error, "throwable");
        if (Reflection.slot(event.getClass(), "argumentArray") != null) {
            sendLogLine(
                    invocation.threadState, level, message, (Object[]) Reflection.field(event, "argumentArray"), error);
        } else {
            onLog4j(invocation.threadState, level, message == null ? event : message, error);
        }
        invocation.hookState.logging = true;
        return true;
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        invocation.hookState.logging = false;
    }

    /** Records a line of Log4j's. A reused event object stands in for its message. */
    private static void onLog4j(ThreadState threadState, Object level, Object message, Object error) {
        Object[] arguments = (Object[]) Reflection.either(message, "args", "argArray", "parameters");
        int count = Reflection.integer(message, "parameterCount");
        Object text = Reflection.either(message, "messageText", "formattedMessage");
        if (arguments != null && count >= 0) {
            arguments = Arrays.copyOf(arguments, Math.min(count, arguments.length));
        }
        Object pattern = Reflection.either(message, "pattern", "messagePattern", "message", "obj", "charSequence");
        if (arguments != null && text != null) {
            Records.send(Format.HINT, threadState.values.listed(arguments));
        }
        sendLogLine(
                threadState,
                level,
                text != null ? text : pattern != null ? pattern : message,
                text != null ? null : arguments,
                error);
    }

    /** Sends a log line as a list of pieces, with each argument in the place of its {}. */
    private static void sendLogLine(
            ThreadState threadState, Object level, Object message, Object[] arguments, Object error) {
        List<Object> pieces = new ArrayList<>();
        if (message instanceof String && arguments != null) {
            Records.send(Format.HINT, threadState.values.listed(arguments));
            String rest = (String) message;
            for (int i = 0; i < arguments.length && rest.contains("{}"); i++) {
                pieces.add(rest.substring(0, rest.indexOf("{}")));
                pieces.add(arguments[i]);
                rest = rest.substring(rest.indexOf("{}") + 2);
            }
            pieces.add(rest);
        } else {
            pieces.add(message);
        }
        Throwable thrown = error instanceof Throwable ? (Throwable) error : null;
        Records.send(
                Format.LOG,
                threadState.parent(),
                threadState.line(),
                String.valueOf(level),
                threadState.values.listed(pieces.toArray()),
                null,
                threadState.thrown(thrown));
    }
}
