import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import rootline.calls.Call;
import rootline.calls.CallBudget;
import rootline.calls.Function;
import rootline.calls.Functions;
import rootline.calls.Probe;
import rootline.calls.ThreadState;
import rootline.memory.Raw;
import rootline.wire.Anchor;
import rootline.wire.Format;
import rootline.wire.Stream;

/**
 * Makes calls as instrumented code does, with plain memory in place of a collector. Each line of input is a budget, and
 * then pairs of a count and a behavior from the shared vectors. Each line of output has the records in hexadecimal.
 */
public final class SpendBudget {
    private static final ByteArrayOutputStream RECORDS = new ByteArrayOutputStream();
    private static final long BATCH = Raw.allocateMemory(Format.BATCH_SIZE);

    private SpendBudget() {}

    private static Field streamField(String name) throws NoSuchFieldException {
        Field field = Stream.class.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static void openStream() throws ReflectiveOperationException {
        long region = Raw.allocateMemory(Format.CONTROL_SIZE);
        for (int offset = 0; offset < Format.CONTROL_SIZE; offset += Long.BYTES) {
            Raw.putLong(null, region + offset, 0);
        }
        streamField("region").setLong(Stream.INSTANCE, region);
        streamField("batch").setLong(Stream.INSTANCE, BATCH);
        streamField("at").setLong(Stream.INSTANCE, BATCH);
        Probe.started = true;
    }

    /** Empties the batch, so that the stream never asks the native library for another. */
    private static void drain(Field position) throws IllegalAccessException {
        long end = position.getLong(Stream.INSTANCE);
        for (long address = BATCH; address < end; address++) {
            RECORDS.write(Raw.getByte(null, address));
        }
        position.setLong(Stream.INSTANCE, BATCH);
    }

    private static Function registerFunction() {
        Function function = new Function();
        function.className = "App";
        function.method = "hot";
        function.descriptor = "()V";
        function.parameters = new String[0];
        function.sorts = new char[0];
        function.resultSort = 'V';
        function.lines = new int[] {-1, 1, 2};
        function.writes = new boolean[function.lines.length];
        return Functions.ALL.register(function);
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        openStream();
        Field position = streamField("at");
        int function = registerFunction().number();
        Throwable error = new IllegalStateException();
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            String[] words = line.split(" ");
            CallBudget.setBudget(Long.parseLong(words[0]));
            ThreadState.SavedContext outside = ThreadState.own().enter(Anchor.forTest(), false);
            for (int run = 1; run < words.length; run += 2) {
                for (int left = Integer.parseInt(words[run]); left > 0; left--) {
                    Call call = Call.open(function).begin();
                    call.at(words[run + 1].equals("other") ? 2 : 1);
                    if (words[run + 1].equals("failing")) {
                        Call.threw(error, call);
                    } else {
                        Call.returned(call);
                    }
                    drain(position);
                }
            }
            ThreadState.own().leave(outside);
            drain(position);
            StringBuilder hexadecimal = new StringBuilder();
            for (byte written : RECORDS.toByteArray()) {
                hexadecimal
                        .append(Character.forDigit(written >> 4 & 15, 16))
                        .append(Character.forDigit(written & 15, 16));
            }
            System.out.println(hexadecimal);
            RECORDS.reset();
        }
    }
}
