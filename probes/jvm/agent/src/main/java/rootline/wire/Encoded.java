package rootline.wire;

/** An encoded value. It is sent just before the first record that refers to it. */
public final class Encoded {
    final byte[] bytes;
    long serial;

    public Encoded(Encoder value) {
        bytes = value.toArray();
    }

    public int size() {
        return bytes.length;
    }

    /** Appends the value as a part of another value, and returns its size. */
    public int appendTo(Encoder out) {
        out.raw(bytes, 0, bytes.length);
        return bytes.length;
    }
}
