package rootline.hooks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import rootline.calls.ThreadState;
import rootline.wire.Anchor;
import rootline.wire.Encoded;
import rootline.wire.Encoder;
import rootline.wire.Flattened;
import rootline.wire.Format;
import rootline.wire.Part;

/** The executions that have been added to a JDBC statement: rows of bind values, or the texts of statements. */
final class Batch {
    private static final String SEPARATOR = "; ";

    private final List<Bind[]> rows = new ArrayList<>();
    private final List<String> texts = new ArrayList<>();
    private int size;
    /**
     * The approximate size of all executions. Once that is more than a payload can hold, only what is shown is kept.
     */
    private long approximateSize;

    int size() {
        return size;
    }

    /** Adds one execution. The text is null for a prepared statement. */
    void add(String text, Bind[] binds) {
        size++;
        approximateSize += text == null ? 0 : text.length();
        for (Bind bind : binds) {
            approximateSize += bind.approximateSize();
        }
        if (isTooLarge() && size > Format.CALL_ITEMS) {
            return;
        }
        if (text != null) {
            texts.add(text);
        }
        if (binds.length > 0) {
            rows.add(binds);
        }
    }

    private boolean isTooLarge() {
        return approximateSize > Format.MAX_PART;
    }

    /** Begins the batch's span, and sends as a payload whatever the span does not show. */
    Anchor begin(ThreadState threadState, Database database, String preparedSql) {
        String text = texts.isEmpty()
                ? preparedSql
                : String.join(SEPARATOR, texts.subList(0, Math.min(texts.size(), Format.CALL_ITEMS)));
        boolean textIsCut = !texts.isEmpty() && size > Format.CALL_ITEMS;
        String wholeText = textIsCut && !isTooLarge() ? String.join(SEPARATOR, texts) : null;
        Encoded shown = threadState.values.named(columns());
        Anchor span = database.begin(threadState, textIsCut ? text + SEPARATOR + "\u2026" : text, wholeText, shown);
        if (isTooLarge()) {
            new Part(span, Format.PART_ARGUMENTS).endUnreadable();
        } else if (!Flattened.isWhole(shown) || !areRowsShownWhole()) {
            Part part = new Part(span, Format.PART_ARGUMENTS);
            for (int i = 0; i < rows.size() && !part.isEnded(); i++) {
                Bind.send(rows.get(i), part);
                part.endRow();
            }
            part.end();
        }
        return span;
    }

    private boolean areRowsShownWhole() {
        for (Bind[] row : rows) {
            if (!Bind.areShownWhole(row)) {
                return false;
            }
        }
        return true;
    }

    /** Returns for each parameter the list of its first values, with the count of the rest. */
    private Map<String, Encoded> columns() {
        Map<String, Encoder> lists = new LinkedHashMap<>();
        int shownRows = Math.min(rows.size(), Format.CALL_ITEMS);
        for (Bind[] row : rows.subList(0, shownRows)) {
            for (Bind bind : row) {
                if (!lists.containsKey(bind.name)) {
                    lists.put(bind.name, new Encoder().open(Format.KIND_LIST, ""));
                }
                bind.shown.appendTo(lists.get(bind.name));
            }
        }
        Map<String, Encoded> columns = new LinkedHashMap<>();
        for (Map.Entry<String, Encoder> list : lists.entrySet()) {
            columns.put(list.getKey(), new Encoded(list.getValue().close(size - shownRows)));
        }
        return columns;
    }
}
