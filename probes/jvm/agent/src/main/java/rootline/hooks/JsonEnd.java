package rootline.hooks;

/**
 * Finds the end of a JSON object or array. A JSON parser stops reading there, so the end of its stream is never seen,
 * and nothing else says that a body with no declared length was read whole.
 */
final class JsonEnd {
    private int depth;
    private boolean begun;
    private boolean inString;
    private boolean escaped;
    /** True if the bytes are something other than one object or array. */
    private boolean isOther;

    /** Takes the body's next bytes, and tracks how deeply the JSON is nested there. */
    void scan(byte[] bytes, int offset, int length) {
        for (int i = offset; i < offset + length && !isOther; i++) {
            byte next = bytes[i];
            if (inString) {
                inString = escaped || next != '"';
                escaped = !escaped && next == '\\';
            } else if (next == '{' || next == '[') {
                isOther = isReached();
                begun = true;
                depth++;
            } else if (depth == 0) {
                isOther = next != ' ' && next != '\n' && next != '\r' && next != '\t';
            } else if (next == '}' || next == ']') {
                depth--;
            } else {
                inString = next == '"';
            }
        }
    }

    /** Returns whether the bytes so far are exactly one JSON object or array. */
    boolean isReached() {
        return begun && depth == 0 && !isOther;
    }
}
