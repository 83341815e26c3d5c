package rootline.wire;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;

/** An encoded value as a kind and a text, which is the form in which a payload holds it. A list or a record becomes one text. */
public final class Flattened {
    /** A decimal with a larger exponent than this keeps it, rather than be padded with zeros. */
    private static final int MAX_ZEROS = 64;

    public final int kind;

    private final byte[] bytes;
    /** The text so far, or null if the value is only being checked for completeness. */
    private final ByteArrayOutputStream text;

    private int at;
    private boolean whole = true;

    public Flattened(Encoded value) {
        this(value, new ByteArrayOutputStream());
    }

    private Flattened(Encoded value, ByteArrayOutputStream text) {
        bytes = value.bytes;
        this.text = text;
        kind = flattenValue(bytes[at++], false);
    }

    /** Returns whether nothing in a value is cut, elided, opaque or unreadable. */
    public static boolean isWhole(Encoded value) {
        return value == null || new Flattened(value, null).whole;
    }

    public boolean isWhole() {
        return whole;
    }

    public byte[] text() {
        return text.toByteArray();
    }

    /** Reads the value that has some tag, and returns its kind. */
    private int flattenValue(int tag, boolean isItem) {
        switch (tag) {
            case Format.TAG_TEXT:
                return flattenText(isItem);
            case Format.TAG_INTEGER:
                long integer = readSigned();
                write(text == null ? "" : Long.toString(integer));
                return Format.KIND_NUMBER;
            case Format.TAG_FLOAT:
                double number = Double.longBitsToDouble(readUnsigned());
                write(text == null ? "" : Double.toString(number));
                return Format.KIND_NUMBER;
            case Format.TAG_DIGITS:
                flattenBigNumber();
                return Format.KIND_NUMBER;
            case Format.TAG_OPEN:
                flattenItems();
                return Format.KIND_STRING;
            default:
                whole = false;
                return Format.KIND_UNREADABLE;
        }
    }

    /**
     * Copies a text and returns its kind. A text within a list is quoted but not escaped, so that the collector finds
     * the secrets in it as they are.
     */
    private int flattenText(boolean isItem) {
        int scalarKind = bytes[at++];
        String quote = isItem && (scalarKind == Format.KIND_STRING || scalarKind == Format.KIND_BYTES) ? "\"" : "";
        write(quote);
        copyString();
        write(quote);
        whole &= readSigned() == 0
                && scalarKind != Format.KIND_OPAQUE
                && scalarKind != Format.KIND_ELIDED
                && scalarKind != Format.KIND_UNREADABLE;
        return scalarKind;
    }

    private void flattenBigNumber() {
        boolean negative = bytes[at++] != 0;
        int exponent = (int) readSigned();
        BigInteger base = BigInteger.valueOf(readUnsigned());
        BigInteger magnitude = BigInteger.ZERO;
        for (int i = 0, count = (int) readUnsigned(); i < count; i++) {
            long digit = readUnsigned();
            if (text != null) {
                magnitude = magnitude.add(base.pow(i).multiply(BigInteger.valueOf(digit)));
            }
        }
        if (text != null) {
            BigDecimal number = new BigDecimal(negative ? magnitude.negate() : magnitude, -exponent);
            write(Math.abs(exponent) > MAX_ZEROS ? number.toString() : number.toPlainString());
        }
    }

    private void flattenItems() {
        boolean isList = bytes[at++] == Format.KIND_LIST;
        copyString();
        write(isList ? "[" : "{");
        for (String separator = ""; whole && bytes[at] != Format.TAG_CLOSE; separator = ", ") {
            write(separator);
            if (bytes[at] == Format.TAG_NAME) {
                at++;
                copyString();
                write(": ");
            } else if (bytes[at] == Format.TAG_KEY) {
                at++;
                flattenValue(bytes[at++], true);
                write(": ");
            }
            if (whole) {
                flattenValue(bytes[at++], true);
            }
        }
        write(isList ? "]" : "}");
        if (whole) {
            at++;
            whole = readSigned() == 0;
        }
    }

    private void copyString() {
        int length = (int) readUnsigned();
        if (text != null) {
            text.write(bytes, at, length);
        }
        at += length;
    }

    private void write(String ascii) {
        if (text != null) {
            text.write(ascii.getBytes(StandardCharsets.US_ASCII), 0, ascii.length());
        }
    }

    private long readUnsigned() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[at++];
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    private long readSigned() {
        long zigzag = readUnsigned();
        return zigzag >>> 1 ^ -(zigzag & 1);
    }
}
